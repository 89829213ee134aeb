/* Reads files and answers. */
#include "config.h"

#include "input.h"

#include "config/config-file.h"
#include "output.h"
#include "subcommand.h"
#include "tools/publisher/publisher.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

/* The daemon's limit for a credential. */
#define MAX_SECRET_KIB 16
/* Beyond a limit, for a BOM and line ends. */
#define SLACK 64
#define BOM "\xEF\xBB\xBF"
#define LINE_ENDS "\r\n"

/* Static, for the signal handlers. */
static struct termios terminal_before;

static gboolean
is_stdin (const char *path)
{
  return path == NULL || g_str_equal (path, "-");
}

static const char *
name_of (const char *path)
{
  return is_stdin (path) ? _ ("standard input") : path;
}

static RelaySecret *
fail_to_read (const char *name, GError **error)
{
  cli_fail (error, _ ("Cannot read %s: %s"), name, g_strerror (errno));
  return NULL;
}

static gsize
length_without_line_ends (const char *text, gsize length)
{
  while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == '\r'))
    length--;
  return length;
}

static RelaySecret *
decode (const char *bytes, gsize length, gboolean typed)
{
  if (typed)
    return g_locale_to_utf8 (bytes, (gssize) length, NULL, NULL, NULL);
  if (!g_utf8_validate_len (bytes, length, NULL))
    return NULL;
  return g_strdup (bytes + (g_str_has_prefix (bytes, BOM) ? strlen (BOM) : 0));
}

/* An answer is one line, unless it is indented JSON. */
static gboolean
ends_answer (const char *text, gsize length)
{
  return text[length - 1] == '\n' &&
         (!g_str_has_prefix (text, "{\n") || strchr (text, '}') != NULL);
}

/* Not through stdio, whose buffer would keep a copy, and take more than the one line. */
static RelaySecret *
read_fd (int fd, const char *name, guint max_kib, gboolean one_line, GError **error)
{
  gsize limit = (gsize) max_kib * 1024;
  gsize capacity = limit + SLACK;
  g_autofree char *buffer = g_malloc0 (capacity + 1);
  RelaySecret *text = NULL;
  gsize length = 0;
  gssize count;

  do {
    count = TEMP_FAILURE_RETRY (read (fd, buffer + length, one_line ? 1 : capacity - length));
    length += MAX (count, 0);
  } while (count > 0 && length < capacity && !(one_line && ends_answer (buffer, length)));

  if (count < 0)
    fail_to_read (name, error);
  else if (length < capacity && (text = decode (buffer, length, isatty (fd))) == NULL)
    cli_fail (error, _ ("Cannot read %s: it is not UTF-8 text."), name);
  else if (text == NULL || length_without_line_ends (text, strlen (text)) > limit) {
    cli_fail (error, _ ("Cannot read %s: it is longer than %u KiB."), name, max_kib);
    g_clear_pointer (&text, relay_secret_free);
  }
  explicit_bzero (buffer, length);
  return text;
}

static RelaySecret *
read_path (const char *path, guint max_kib, GError **error)
{
  RelaySecret *text;
  int fd;

  if (is_stdin (path))
    return read_fd (STDIN_FILENO, name_of (path), max_kib, FALSE, error);
  fd = open (path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return fail_to_read (path, error);
  text = read_fd (fd, path, max_kib, FALSE, error);
  close (fd);
  return text;
}

static void
show_prompt (const char *prompt)
{
  fflush (stdout);
  cli_write (stderr, CLI_STYLE_PLAIN, prompt);
  fputc (' ', stderr);
}

static RelaySecret *
read_answer (int fd, GError **error)
{
  return read_fd (fd, _ ("the answer"), MAX_SECRET_KIB, TRUE, error);
}

static void
restore_terminal_and_die (int number)
{
  tcsetattr (STDIN_FILENO, TCSAFLUSH, &terminal_before);
  signal (number, SIG_DFL);
  raise (number);
}

/* Also after Ctrl-Z, when the shell has turned the echo back on. */
static void
hide_typing (int number)
{
  struct termios quiet = terminal_before;

  quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL;
  tcsetattr (STDIN_FILENO, TCSANOW, &quiet);
}

/* getpass() would do, but it makes Ctrl-C part of the password. */
static RelaySecret *
ask_without_echo (const char *prompt, GError **error)
{
  sighandler_t on_continue = signal (SIGCONT, hide_typing);
  sighandler_t on_interrupt = signal (SIGINT, restore_terminal_and_die);
  sighandler_t on_terminate = signal (SIGTERM, restore_terminal_and_die);
  RelaySecret *secret;

  hide_typing (0);
  show_prompt (prompt);
  secret = read_answer (STDIN_FILENO, error);
  signal (SIGCONT, on_continue);
  /* Flushed, so that the rest of a pasted secret does not reach the shell. */
  tcsetattr (STDIN_FILENO, TCSAFLUSH, &terminal_before);
  signal (SIGINT, on_interrupt);
  signal (SIGTERM, on_terminate);
  return secret;
}

RelaySecret *
cli_read_secret_text (const char *path, const char *prompt, GError **error)
{
  g_autoptr (RelaySecret) text = is_stdin (path) && tcgetattr (STDIN_FILENO, &terminal_before) == 0
                                     ? ask_without_echo (prompt, error)
                                     : read_path (path, MAX_SECRET_KIB, error);

  if (text != NULL && text[strspn (text, LINE_ENDS)] == '\0') {
    cli_fail (error, _ ("Cannot read %s: it is empty."), name_of (path));
    return NULL;
  }
  return g_steal_pointer (&text);
}

gboolean
cli_check_one_line (const char *path, const char *text, GError **error)
{
  const char *end = text + strcspn (text, LINE_ENDS);

  return end[strspn (end, " \t" LINE_ENDS)] == '\0' ||
         cli_fail (error, _ ("Cannot read %s: it has more than one line."), name_of (path));
}

RelaySecret *
cli_read_secret (const char *path, const char *prompt, GError **error)
{
  g_autoptr (RelaySecret) text = cli_read_secret_text (path, prompt, error);
  const char *start = text != NULL ? text + strspn (text, LINE_ENDS) : NULL;

  if (start == NULL || !cli_check_one_line (path, start, error))
    return NULL;
  return g_strndup (start, strcspn (start, LINE_ENDS));
}

gboolean
cli_is_quoted (const char *text, gsize length)
{
  return length >= 2 && (*text == '"' || *text == '\'') && text[length - 1] == *text;
}

char *
cli_unwrap (char *text)
{
  gsize size;
  gsize length;
  const char *start;

  if (text == NULL)
    return NULL;
  size = length = strlen (text);
  start = publisher_trim (text, &length);
  if (cli_is_quoted (start, length)) {
    start++;
    length -= 2;
  }
  memmove (text, start, length);
  /* All of the rest, since a secret is wiped only up to its end. */
  memset (text + length, 0, size - length);
  return text;
}

char *
cli_read_text (const char *path, guint max_kib, GError **error)
{
  g_autofree char *text = read_path (path, max_kib, error);
  g_auto (GStrv) lines = NULL;

  if (text == NULL)
    return NULL;
  text[length_without_line_ends (text, strlen (text))] = '\0';
  lines = g_strsplit (text, "\r\n", -1);
  return g_strdelimit (g_strjoinv ("\n", lines), "\r", '\n');
}

/* Empty if there is no terminal. */
static char *
read_from_terminal (GError **error)
{
  int fd = open ("/dev/tty", O_RDONLY | O_CLOEXEC);
  char *answer = fd >= 0 ? read_answer (fd, error) : g_strdup ("");

  if (fd >= 0)
    close (fd);
  else
    fputc ('\n', stderr);
  return answer;
}

char *
cli_ask (const char *prompt, GError **error)
{
  g_autofree char *answer = NULL;

  show_prompt (prompt);
  answer = read_answer (STDIN_FILENO, error);
  if (answer != NULL && !isatty (STDIN_FILENO)) {
    if (*answer != '\0') {
      /* Nothing has echoed the line's end. */
      fputc ('\n', stderr);
    } else {
      g_free (answer);
      answer = read_from_terminal (error);
    }
  }
  if (answer != NULL && *g_strstrip (answer) == '\0') {
    cli_fail (error, _ ("No answer was given."));
    return NULL;
  }
  return g_steal_pointer (&answer);
}

RelayConnector *
cli_connector_new (const char *ca_file, GError **error)
{
  g_auto (RelayConfig) config = {0};
  g_autoptr (GError) mistake = NULL;

  if (ca_file == NULL && !relay_config_load (&config, &mistake))
    cli_warn ("%s", mistake->message);
  return relay_net_connector_new (ca_file != NULL ? ca_file : config.ca_file, error);
}
