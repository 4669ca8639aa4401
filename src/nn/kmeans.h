/* Soft k-means on rows of unit length, as a layer that gradients pass through (Wilder et al. 2019). */
#pragma once

#include "nn/block.h"

/* Not collective. Scales each row to unit length; a row of zeros stays. `inverseLength` may be NULL. */
void CoterieUnitRows(int64_t rows, int width, float z[], float inverseLength[]);
void CoterieUnitRowsBack(int64_t rows, int width, const float z[], const float inverseLength[], float gradient[]);

/* Not collective. Replaces each row's first k values by the softmax of `sharpness` times them, and the rest by 0. */
void CoterieSoftmax(int64_t rows, int k, float sharpness, float x[]);
void CoterieSoftmaxBack(int64_t rows, int k, float sharpness, const float softmax[], float gradient[]);

/* Centres have a padded number of rows, each as wide as a point. Shares have that many columns. */
typedef struct {
  MPI_Comm comm;
  int64_t  rows;
  int      k, shareWidth, width;
  float    sharpness;

  CoterieBlock centres, moved; /* before and after the last step */
  CoterieBlock shares;         /* of each point in each of `centres` */
  double      *mass;           /* the shares' column sums, on all ranks */
  CoterieBlock centreGradient, massGradient;
} CoterieKMeans;

PetscErrorCode CoterieKMeansOpen(MPI_Comm comm, int64_t rows, int width, int k, double sharpness, CoterieKMeans *means);
PetscErrorCode CoterieKMeansClose(CoterieKMeans *means);

/* Collective. Sets `centres` to points drawn far apart (k-means++). `first` is the position of this rank's first. */
PetscErrorCode CoterieKMeansSeed(CoterieKMeans *means, const float z[], int64_t first, uint64_t seed);

/* Collective. Sets `centres` and `moved` to the means of the points with each label. */
PetscErrorCode CoterieKMeansFromLabels(CoterieKMeans *means, const float z[], const PetscInt labels[]);

/* Not collective. Each point's shares in the centres given. */
void CoterieKMeansAssign(const CoterieKMeans *means, const float z[], const float centres[], float shares[]);

/* Collective. Finds the `shares` in `centres`, and their means in `moved`. */
PetscErrorCode CoterieKMeansStep(CoterieKMeans *means, const float z[]);

/* Not collective. The next step starts from `moved`. */
void CoterieKMeansAccept(CoterieKMeans *means);

/* Collective. The gradient of z through a step and then an assignment to `moved`, which gave `shares`. It overwrites
   the shares' gradient. `centres` count as constants. */
PetscErrorCode CoterieKMeansBackward(CoterieKMeans *means, const float z[], const float shares[], float gradient[],
                                     float zGradient[]);
