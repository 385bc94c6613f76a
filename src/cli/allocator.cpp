// The executable uses mimalloc, which requests huge pages. With the C library's allocator, threads
// that write to new memory spend half their time in page faults. The library and the Python package
// leave the choice of allocator to the host process.

#include <mimalloc-new-delete.h>
