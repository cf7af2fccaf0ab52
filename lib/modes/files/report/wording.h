/* The evidence and the advice of a finding about files. */
#pragma once

#include "modes/files/report/causes.h"

/* Sets the finding's code, file, evidence and advice. Its ranks must be set. */
void file_work_describe(struct finding *finding, const struct file_work *work,
                        const struct diagnosis *diagnosis);
/* Sets the file of a finding that has all else, and adds a sentence about it. */
void file_work_name_file(struct finding *finding, const struct file_work *work);
