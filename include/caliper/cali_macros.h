/* The macros are in cali.h and Annotation.h. */
#include "cali.h"
