// vmafd: scores video quality for many clients on one device.

#include "server/run.h"

int main(int argc, char** argv) { return vmafd::RunDaemon({argv, argv + argc}); }
