/* A digest as a page or a picture. None of these is collective. */
#pragma once

#include "report/markup.h"
#include "report/scene.h"

/* One SVG element that needs no style sheet, so it can be a file by itself. */
void CoteriePutDrawing(CoterieMarkup *markup, const CoterieDigest *digest, const CoterieScene *scene);

/* A whole HTML page that needs no other file. */
void CoteriePutPage(CoterieMarkup *markup, const CoterieDigest *digest, const CoterieScene *scene);

/* Sections of the page; each is left out where the result has nothing for it. */
void CoteriePutRunPlots(CoterieMarkup *markup, const CoterieDigest *digest);
void CoteriePutCommunityPlots(CoterieMarkup *markup, const CoterieDigest *digest, const CoterieScene *scene);
void CoteriePutProgressPlots(CoterieMarkup *markup, const CoterieDigest *digest);
