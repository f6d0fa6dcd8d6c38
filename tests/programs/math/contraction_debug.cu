// nvcc: -G -arch=sm_90 --use_fast_math
// contraction.cu, with ptxas doing nothing.
#include "contraction.cu"
