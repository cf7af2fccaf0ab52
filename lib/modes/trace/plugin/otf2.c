#include "modes/trace/plugin/otf2.h"

#include "modes/trace/plugin/folder.h"

static _Thread_local bool failed;

static OTF2_ErrorCode note_failure(void *data, const char *file, uint64_t line,
                                   const char *function, OTF2_ErrorCode code, const char *format,
                                   va_list arguments) {
    (void)data, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    failed |= code > OTF2_SUCCESS;
    return code;
}

bool otf2_has_failed(void) { return failed; }

const bool *otf2_failure_flag(void) { return &failed; }

bool otf2_take_failure(void) {
    bool was = failed;
    failed = false;
    return was;
}

/* After a failed write, OTF2 3.0 would copy the next chunk into memory that it has freed. */
static OTF2_FlushType flush_unless_failed(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                          void *caller, bool final) {
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return failed ? OTF2_NO_FLUSH : OTF2_FLUSH;
}

/* With a file for each location, OTF2 communicates only to tell the other ranks that the first has
 * made the folder. We make the folder ourselves, so each handle pretends to be rank 1 of 2, and to
 * have been told so. A failure inside OTF2 can then leave no rank waiting, and threads share no
 * handle. */

static OTF2_CallbackCode pretend_size(void *data, OTF2_CollectiveContext *context, uint32_t *size) {
    (void)data, (void)context;
    *size = 2;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode pretend_rank(void *data, OTF2_CollectiveContext *context, uint32_t *rank) {
    (void)data, (void)context;
    *rank = 1;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode barrier(void *data, OTF2_CollectiveContext *context) {
    (void)data, (void)context;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode broadcast(void *data, OTF2_CollectiveContext *context, void *values,
                                   uint32_t count, OTF2_Type type, uint32_t root) {
    (void)root;
    if (count == 1 && type == OTF2_TYPE_INT64) /* The first rank's status from making the folder. */
        *(int64_t *)values = OTF2_SUCCESS;
    return barrier(data, context);
}

static OTF2_CallbackCode refuse(void *data, OTF2_CollectiveContext *context, const void *in,
                                void *out, uint32_t count, OTF2_Type type, uint32_t root) {
    (void)data, (void)context, (void)in, (void)out, (void)count, (void)type, (void)root;
    return OTF2_CALLBACK_ERROR;
}

static OTF2_CallbackCode refuse_gatherv(void *data, OTF2_CollectiveContext *context, const void *in,
                                        uint32_t count, void *out, const uint32_t *counts,
                                        OTF2_Type type, uint32_t root) {
    (void)counts;
    return refuse(data, context, in, out, count, type, root);
}

static OTF2_CallbackCode refuse_scatterv(void *data, OTF2_CollectiveContext *context,
                                         const void *in, const uint32_t *counts, void *out,
                                         uint32_t count, OTF2_Type type, uint32_t root) {
    (void)counts;
    return refuse(data, context, in, out, count, type, root);
}

OTF2_Archive *otf2_open(const char *folder, enum archive_purpose purpose) {
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = flush_unless_failed};
    static const OTF2_CollectiveCallbacks alone = {.otf2_get_size = pretend_size,
                                                   .otf2_get_rank = pretend_rank,
                                                   .otf2_barrier = barrier,
                                                   .otf2_bcast = broadcast,
                                                   .otf2_gather = refuse,
                                                   .otf2_gatherv = refuse_gatherv,
                                                   .otf2_scatter = refuse,
                                                   .otf2_scatterv = refuse_scatterv};

    static bool registered;
    if (!__atomic_exchange_n(&registered, true, __ATOMIC_ACQ_REL))
        OTF2_Error_RegisterCallback(note_failure, NULL);

    OTF2_FileSubstrate files =
        purpose == ARCHIVE_FOR_EVENTS ? OTF2_SUBSTRATE_NONE : OTF2_SUBSTRATE_POSIX;
    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, EVENT_CHUNK_BYTES,
                          DEFINITION_CHUNK_BYTES, files, OTF2_COMPRESSION_NONE);
    if (!archive || OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL) != OTF2_SUCCESS)
        return NULL;

    OTF2_ErrorCode status;
    if (purpose == ARCHIVE_FOR_WHOLE_TRACE)
        status = OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    else
        status = OTF2_Archive_SetCollectiveCallbacks(archive, &alone, NULL, NULL, NULL);

    return status == OTF2_SUCCESS ? archive : NULL;
}
