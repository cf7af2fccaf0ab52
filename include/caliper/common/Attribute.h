/* Programs include this for the types that come with it. The class cali::Attribute is part of
 * Caliper's engine, and is not served. */
#include "Variant.h"
