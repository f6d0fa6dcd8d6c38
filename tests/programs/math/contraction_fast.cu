// nvcc: -O3 -arch=sm_90 --use_fast_math
// contraction.cu, with approximate division and flushing.
#include "contraction.cu"
