#include "client/remote_module.h"

extern "C" const vmafd::RemoteModule kVmafdRemoteModule = {vmafd::Connect, vmafd::ListSessions,
                                                           vmafd::CancelSession};
