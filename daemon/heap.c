/* Calls malloc_trim() once the daemon is quiet after work. */
#include "heap.h"

#include "net/trust-store.h"

#include <malloc.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#define TUNABLES "glibc.malloc.tcache_count=2:glibc.malloc.tcache_max=128"

/* Work is a turn of the main loop that takes this much CPU time, as freeing megabytes does, or
 * touching this many new pages, each of which is a fault. A ping is neither. */
#define MIN_TURN_CPU_TIME (5 * G_TIME_SPAN_MILLISECOND)
#define MIN_NEW_PAGES 64

/* By the CPU time of all threads, as GDBus's may be reading a huge call. A trickle of messages
 * counts as quiet. */
#define QUIET_TIME G_TIME_SPAN_SECOND
#define MAX_QUIET_CPU_TIME (20 * G_TIME_SPAN_MILLISECOND)

typedef struct {
  gint64 cpu_time;
  long faults;
} Usage;

typedef struct {
  GSource source;
  GSourceOnceFunc release_caches;
  gpointer user_data;
  long faults_at_trim;
  gint64 cpu_time; /* at the last turn, or when the ready time was set */
} Trimmer;

static Usage
get_usage (void)
{
  struct rusage usage = {0};

  getrusage (RUSAGE_SELF, &usage);
  return (Usage){(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC +
                     usage.ru_utime.tv_usec + usage.ru_stime.tv_usec,
                 usage.ru_minflt};
}

#if !GLIB_CHECK_VERSION(2, 76, 0)
/* Until 2.76 GSlice keeps what it has once held, such as the 15 MB of a call with 100,000 topics.
 * It can be turned off only before its first use, which is in a library's constructor. */
static void
turn_off_gslice (void)
{
  G_GNUC_BEGIN_IGNORE_DEPRECATIONS
  g_slice_set_config (G_SLICE_CONFIG_ALWAYS_MALLOC, TRUE);
  G_GNUC_END_IGNORE_DEPRECATIONS
}

__attribute__ ((section (".preinit_array"),
                used)) static void (*const preinit) (void) = turn_off_gslice;
#endif

/* malloc's per-thread caches would keep a quarter of the idle memory. Those for small blocks keep
 * next to nothing and save time, so they stay. Only a variable that is read at the program's start
 * can arrange that. Whoever sets it, even to nothing, is not overruled,
 * so `GLIBC_TUNABLES= valgrind push-relayd` stays in valgrind. */
void
relay_heap_setup (char **argv)
{
#ifdef __GLIBC__
  if (g_getenv ("GLIBC_TUNABLES") == NULL && getauxval (AT_SECURE) == 0) {
    g_setenv ("GLIBC_TUNABLES", TUNABLES, TRUE);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    execv ((const char *) getauxval (AT_EXECFN), argv);
  }
  /* The apps that we start keep their caches. */
  if (g_strcmp0 (g_getenv ("GLIBC_TUNABLES"), TUNABLES) == 0)
    g_unsetenv ("GLIBC_TUNABLES");
  /* malloc_trim() would leave the top of each other thread's arena alone. */
  mallopt (M_ARENA_MAX, 1);
#endif
}

static gboolean
prepare (GSource *source, int *timeout)
{
  Trimmer *self = (Trimmer *) source;

  *timeout = -1;
  if (g_source_get_ready_time (source) >= 0)
    return FALSE;

  Usage usage = get_usage ();
  if (usage.faults - self->faults_at_trim >= MIN_NEW_PAGES ||
      usage.cpu_time - self->cpu_time >= MIN_TURN_CPU_TIME)
    g_source_set_ready_time (source, g_source_get_time (source) + QUIET_TIME);
  self->cpu_time = usage.cpu_time;
  return FALSE;
}

static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  Trimmer *self = (Trimmer *) source;
  Usage usage = get_usage ();

  if (usage.cpu_time - self->cpu_time > MAX_QUIET_CPU_TIME || relay_trust_store_is_held ()) {
    g_source_set_ready_time (source, g_source_get_time (source) + QUIET_TIME);
  } else {
    self->release_caches (self->user_data);
#ifdef __GLIBC__
    malloc_trim (0);
#endif
    g_source_set_ready_time (source, -1);
    usage = get_usage ();
    self->faults_at_trim = usage.faults;
  }
  self->cpu_time = usage.cpu_time;
  return G_SOURCE_CONTINUE;
}

guint
relay_heap_add_trimmer (GSourceOnceFunc release_caches, gpointer user_data)
{
  static GSourceFuncs funcs = {.prepare = prepare, .dispatch = dispatch};
  g_autoptr (GSource) source = g_source_new (&funcs, sizeof (Trimmer));

  ((Trimmer *) source)->release_caches = release_caches;
  ((Trimmer *) source)->user_data = user_data;
  return g_source_attach (source, NULL);
}
