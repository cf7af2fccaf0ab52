/* What the groups mode leaves in a profile, beside the table of communicator_table.h. */
#pragma once

/* The name of the rank's executable, or of its Python script. */
#define FACT_PROGRAM "ranktap.program"
