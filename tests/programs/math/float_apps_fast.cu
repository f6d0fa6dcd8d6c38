// nvcc: -arch=sm_90 --use_fast_math
// float_apps.cu, with approximate functions and flushing.
#include "float_apps.cu"
