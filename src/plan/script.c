#include "plan/script.h"

#include "io/text/print.h"

#include <ctype.h>
#include <libgen.h>
#include <limits.h>

static const char jobFunctions[] = {
#include "job_functions.inc" /* jobs/common.sh */
    0};

/* A job that outlasts its limit requeues, so a limit that most partitions accept is better than a long one. */
enum { SHORTEST_MINUTES = 15, LONGEST_MINUTES = 12 * 60, TIME_MARGIN = 3, WARNING_SECONDS = 300 };

/* Inside $'...' the word stays on one line, where sbatch can neither take a part of it for a directive nor refuse a
   carriage return. */
static PetscErrorCode PrintWord(CoterieBuffer *script, CoterieString word)
{
  bool isPlain = word.length > 0, hasControl = false;

  PetscFunctionBegin;
  for (size_t i = 0; i < word.length; i++) {
    isPlain &= isalnum((unsigned char)word.bytes[i]) || strchr("_-+.,/:@", word.bytes[i]);
    hasControl |= iscntrl((unsigned char)word.bytes[i]) != 0;
  }
  PetscCall(CoteriePrint(script, isPlain ? "" : hasControl ? "$'" : "'"));
  for (size_t i = 0; i < word.length; i++) {
    const unsigned char c = (unsigned char)word.bytes[i];
    char                text[8] = {(char)c};

    if (hasControl && (iscntrl(c) || c == '\'' || c == '\\')) snprintf(text, sizeof(text), "\\%03o", c);
    else if (c == '\'') snprintf(text, sizeof(text), "'\\''");
    PetscCall(CoteriePrint(script, text));
  }
  PetscCall(CoteriePrint(script, isPlain ? "" : "'"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintAfter(CoterieBuffer *script, const char before[], const char word[])
{
  PetscFunctionBegin;
  PetscCall(CoteriePrint(script, before));
  PetscCall(PrintWord(script, (CoterieString){word, strlen(word)}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintDirectives(const CoterieJob *job, CoterieBuffer *script)
{
  const CoterieAllocation *a = &job->allocation;
  const double             wanted = ceil((TIME_MARGIN * job->seconds + WARNING_SECONDS) / 60);
  const int                minutes = (int)PetscClipInterval(wanted, SHORTEST_MINUTES, LONGEST_MINUTES);
  char                     text[512];

  snprintf(text, sizeof(text),
           "#!/bin/bash\n"
           "#SBATCH --job-name=coterie\n"
           "#SBATCH --nodes=%" PRId64 "\n"
           "#SBATCH --ntasks-per-node=%" PRId64 "\n"
           "#SBATCH --cpus-per-task=%" PRId64 "\n"
           "#SBATCH --mem=%.0fM\n"
           "#SBATCH --time=%02d:%02d:00\n"
           "#SBATCH --signal=B:USR1@%d\n"
           "#SBATCH --requeue\n"
           "#SBATCH --open-mode=append\n",
           a->computeNodes, a->ranksPerNode, a->threads, floor(a->nodeBytes / 0x1p20), minutes / 60, minutes % 60,
           WARNING_SECONDS);
  if (job->usesGpus)
    snprintf(text + strlen(text), sizeof(text) - strlen(text), "#SBATCH --gres=gpu:%" PRId64 "\n", a->ranksPerNode);
  return CoteriePrint(script, text);
}

static PetscErrorCode PrintLine(CoterieBuffer *script, const char before[], const char word[])
{
  PetscFunctionBegin;
  if (!word) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PrintAfter(script, before, word));
  PetscCall(CoteriePrint(script, "\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintCommand(const CoterieJob *job, CoterieBuffer *script)
{
  char folder[PATH_MAX];

  PetscFunctionBegin;
  PetscCall(CoteriePrint(
      script, job->graphCount
                  ? "launch detect"
                  : "(($#)) || { echo 'give the graph: sbatch SCRIPT GRAPH...' >&2; exit 2; }\nlaunch detect \"$@\""));
  for (int g = 0; g < job->graphCount; g++) PetscCall(PrintAfter(script, " ", job->graphs[g]));
  PetscCall(PrintAfter(script, " -o ", job->result));
  snprintf(folder, sizeof(folder), "%s", job->result);
  if (!job->hasCache) PetscCall(PrintAfter(script, " --cache ", dirname(folder)));
  PetscCall(CoteriePrint(script, " --resume"));
  for (int64_t w = 0; w < CoterieTextCount(job->options); w++) {
    PetscCall(CoteriePrint(script, " "));
    PetscCall(PrintWord(script, CoterieTextGet(job->options, w)));
  }
  PetscCall(CoteriePrint(script, "\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoterieJobPrint(const CoterieJob *job, CoterieBuffer *script)
{
  const char *functions = strchr(jobFunctions, '\n'); /* after the line for ShellCheck */

  PetscFunctionBegin;
  PetscCall(PrintDirectives(job, script));
  PetscCall(PrintLine(script, "#SBATCH --account=", job->account));
  PetscCall(PrintLine(script, "#SBATCH --partition=", job->partition));
  for (int m = 0; m < job->moduleCount; m++) PetscCall(PrintLine(script, "module load ", job->modules[m]));
  PetscCall(PrintLine(script, "[[ ${COTERIE-} ]] || COTERIE=", job->program));
  PetscCall(PrintAfter(script, "[[ ${COTERIE_LAUNCHER-} ]] || COTERIE_LAUNCHER=", job->launcher));
  PetscCall(CoteriePrint(script, functions));
  PetscCall(PrintCommand(job, script));
  PetscFunctionReturn(PETSC_SUCCESS);
}
