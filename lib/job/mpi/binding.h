/* Decides where each MPI call goes: straight on, or through its wrapper. */
#pragma once

struct ranktap_channel;

/* As job_ops.notice_channel. */
void binding_notice_channel(const struct ranktap_channel *opened);
