/* Makes the tool of test/cuda/nvtx_tool.c one that is linked into the program. */
int InitializeInjectionNvtx2(void *export_table);

int (*InitializeInjectionNvtx2_fnptr)(void *export_table) = InitializeInjectionNvtx2;
