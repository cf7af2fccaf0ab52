/* Programs include this for the annotations that come with it. The class cali::Caliper is Caliper's
 * engine, and is not served. */
#include "cali.h"
