/* The special function unit on 32 inputs at once. */
#pragma once

#include "base/simd.h"
#include "numerics/sfu.h"

/* Computes the ordinary inputs, on which sfu_evaluate and sfu_evaluate_scaled agree. Returns a bit
 * for each input that it left to them: zeros, subnormals, infinities, NaNs and the extremes. */
uint32_t ISA(sfu_evaluate_32)(enum sfu_function function, const uint32_t *x, uint32_t *result);
