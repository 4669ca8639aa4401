/* The driver that passes each call to the simulator. */
#include "simulator/protocol.h"

#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

extern char **environ;

enum { WAITS = SUM_BY_KEY + 1, COUNTED };

static const char ended[] = "the simulator has ended";
static int        channel, users, entered;
static bool       hasBlas;
static int64_t    counts[COUNTED]; /* by operation */
static int64_t    held;            /* blocks */
static pid_t      simulator;

static const char *Ask(Request request, const void *data, void *answer, size_t answerBytes)
{
  if (!entered) return "no device was entered";
  counts[request.operation]++;
  const bool sent = Send(channel, &request, sizeof(request)) && (!data || Send(channel, data, request.bytes));

  return sent && Receive(channel, answer, answerBytes) ? NULL : ended;
}

static const char *Count(int *devices)
{
  *devices = (int)Setting("SIMULATED_DEVICES", 1);
  return NULL;
}

/* The processes that one parent starts are on one machine, and those of other tests are not. */
static const char *Describe(int device, CoterieDeviceFacts *facts)
{
  const int identity[] = {device, getppid()};

  *facts = (CoterieDeviceFacts){"simulated", {0}};
  memcpy(facts->identity, identity, sizeof(identity));
  return NULL;
}

static const char *Enter(int device)
{
  (void)device;
  return entered++ ? "a device was entered twice" : NULL;
}

static const char *Leave(void)
{
  return --entered ? "no device was entered" : NULL;
}

static const char *Wait(void)
{
  counts[WAITS]++;
  return NULL;
}

static const char *Open(bool multiplies, size_t stagingBytes, void **staging)
{
  posix_spawn_file_actions_t actions;
  int                        ends[2];

  if (multiplies && !Setting("SIMULATED_BLAS", 1)) return "there is no cuBLAS";
  hasBlas |= multiplies;
  *staging = malloc(stagingBytes);
  if (users++) return NULL;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return "no socket";
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  const int failed = posix_spawn(&simulator, SIMULATOR, &actions, NULL, (char *[]){SIMULATOR, NULL}, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  channel = ends[0];
  return failed ? "the simulator did not start" : NULL;
}

static const char *Close(void *staging)
{
  int status;

  free(staging);
  if (--users) return NULL;
  hasBlas = false;
  if (Setting("SIMULATED_COUNTS", 0))
    fprintf(stderr, "[simulator] launches %" PRId64 " uploads %" PRId64 " waits %" PRId64 " allocations %" PRId64 "\n",
            counts[LAUNCH], counts[UPLOAD], counts[DOWNLOAD] + counts[WAITS], counts[ALLOCATE]);
  close(channel);
  if (waitpid(simulator, &status, 0) != simulator || status) return ended;
  return held ? "some memory was never freed" : NULL;
}

static const char *Room(size_t *freeBytes)
{
  return Ask((Request){.operation = ROOM}, NULL, freeBytes, sizeof(*freeBytes));
}

static const char *Allocate(size_t bytes, void **block)
{
  const char *failure = Ask((Request){ALLOCATE, .bytes = (int64_t)bytes}, NULL, block, sizeof(*block));

  held++;
  return failure || *block ? failure : "out of memory";
}

static const char *Release(void *block)
{
  held--;
  return Ask((Request){RELEASE, .to = block}, NULL, NULL, 0);
}

static const char *Fill(void *block, int byte, size_t bytes)
{
  return Ask((Request){FILL, .to = block, .bytes = (int64_t)bytes, .number = byte}, NULL, NULL, 0);
}

static const char *Copy(CoterieCopyDirection direction, void *to, const void *from, size_t bytes)
{
  const Operation operations[] = {UPLOAD, DOWNLOAD, COPY};

  return Ask((Request){operations[direction], to, (void *)from, .bytes = (int64_t)bytes},
             direction == COTERIE_TO_DEVICE ? from : NULL, to, direction == COTERIE_TO_HOST ? bytes : 0);
}

static const char *Launch(const char kernel[], int64_t items, const void *arguments, size_t bytes)
{
  Request request = {LAUNCH, .bytes = (int64_t)bytes, .count = items};

  snprintf(request.kernel, sizeof(request.kernel), "%s", kernel);
  return Ask(request, arguments, NULL, 0);
}

static const char *Multiply(const CoterieDenseProduct *product)
{
  if (!hasBlas) return "it was opened without cuBLAS";
  return Ask((Request){MULTIPLY, .product = *product}, NULL, NULL, 0);
}

static const char *Scan(int64_t count, int64_t values[])
{
  return Ask((Request){SCAN, .to = values, .count = count}, NULL, NULL, 0);
}

static const char *SumByKey(int64_t count, int bits, uint64_t keys[], int64_t values[], int64_t *distinct)
{
  const char *failure =
      Ask((Request){SUM_BY_KEY, keys, values, .count = count, .number = bits}, NULL, distinct, sizeof(*distinct));

  return failure || *distinct ? failure : "out of memory";
}

const CoterieDriver CoterieLoadedDriver = {Count,    Describe, Enter, Leave, Open,   Close,    Wait, Room,
                                           Allocate, Release,  Fill,  Copy,  Launch, Multiply, Scan, SumByKey};
