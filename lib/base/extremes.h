/* The smaller or larger of two counts. Unlike MIN and MAX, these evaluate each argument once. */
#pragma once

#include "base/compiler.h"

#include <stdint.h>

HOT_INLINE uint64_t smaller(uint64_t left, uint64_t right) { return left < right ? left : right; }
HOT_INLINE uint64_t larger(uint64_t left, uint64_t right) { return left > right ? left : right; }
