#include "job/core/teams.h"

THREAD_LOCAL struct team_member team_member;
