/* A roll call through a hidden folder beside the output. Each rank leaves a file there. Rank 0
 * counts them, and one verdict is made by an exclusive create, so no two ranks can believe
 * different things. Where hosts do not share the folder, none counts all. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if the job has no name that its ranks share, or the file cannot be made. Only ranks that
 * give the same `occasion` find each other. */
bool roll_call_files_announce(const char *folder, const char *occasion);
/* Takes at most twice the patience. Where not all are present, one rank becomes runtime.leader. */
bool roll_call_files_all_present(uint32_t rank, uint32_t size, unsigned patience_ms);
/* Once all ranks have read the verdict, or as this one ends. */
void roll_call_files_remove(void);
bool roll_call_files_exist(void);
