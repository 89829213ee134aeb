/* The steps of the present run, printed if it aborts. */
#include "trace.h"

#include <signal.h>
#include <unistd.h>

static GString *steps;
static FakeClock *present_clock;

static void
print_steps (int signal_number)
{
  if (write (STDERR_FILENO, steps->str, steps->len) < 0)
    _exit (EXIT_FAILURE);
}

static GLogWriterOutput
write_log (GLogLevelFlags level, const GLogField *fields, gsize count, gpointer user_data)
{
  for (gsize i = 0; i < count; i++) {
    if (!g_str_equal (fields[i].key, "MESSAGE"))
      continue;
    REQUIRE ((level & G_LOG_LEVEL_MASK) > G_LOG_LEVEL_WARNING, "%s",
             (const char *) fields[i].value);
    trace ("  log: %s", (const char *) fields[i].value);
  }
  return G_LOG_WRITER_HANDLED;
}

void
trace_init (void)
{
  struct sigaction action = {.sa_handler = print_steps, .sa_flags = (int) SA_RESETHAND};

  steps = g_string_new (NULL);
  g_log_set_writer_func (write_log, NULL, NULL);
  sigaction (SIGABRT, &action, NULL);
}

void
trace_begin (FakeClock *clock, guint32 seed)
{
  present_clock = clock;
  g_string_printf (steps, "Seed %u:\n", seed);
}

G_GNUC_PRINTF (1, 0)
static void
add_step (const char *format, va_list arguments)
{
  char line[256];
  int length =
      g_snprintf (line, sizeof line, "%9" G_GINT64_FORMAT " ms  ", present_clock->now / 1000);

  g_vsnprintf (line + length, sizeof line - (gsize) length, format, arguments);
  g_string_append (steps, line);
  g_string_append_c (steps, '\n');
}

void
trace (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  add_step (format, arguments);
  va_end (arguments);
}

void
trace_fail (const char *format, ...)
{
  va_list arguments;

  g_string_append (steps, "FAILED:\n");
  va_start (arguments, format);
  add_step (format, arguments);
  va_end (arguments);
  abort ();
}
