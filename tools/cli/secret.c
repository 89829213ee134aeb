/* Reads secrets, which never travel in arguments. */
#include "config.h"

#include "secret.h"

#include "subcommand.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

/* The daemon's limit for a credential. */
#define MAX_SECRET_SIZE (16 * 1024)
/* Leaves room for a BOM and line ends. */
#define MAX_INPUT_SIZE (MAX_SECRET_SIZE + 64)
#define BOM "\xEF\xBB\xBF"

/* Static, for the signal handlers. */
static struct termios terminal_before;

static gboolean
fail_to_read (const char *name, GError **error)
{
  return cli_fail (error, _ ("Cannot read %s: %s"), name, g_strerror (errno));
}

static RelaySecret *
find_line (const char *text, gsize length, const char *name, GError **error)
{
  const char *start = text + (g_str_has_prefix (text, BOM) ? strlen (BOM) : 0);
  const char *end;

  start += strspn (start, "\r\n");
  end = start + strcspn (start, "\r\n");

  if (length >= MAX_INPUT_SIZE || end - start > MAX_SECRET_SIZE)
    cli_fail (error, _ ("Cannot read %s: it is longer than 16 KiB."), name);
  else if (!g_utf8_validate_len (text, length, NULL))
    cli_fail (error, _ ("Cannot read %s: it is not UTF-8 text."), name);
  else if (end[strspn (end, " \t\r\n")] != '\0')
    cli_fail (error, _ ("Cannot read %s: it has more than one line."), name);
  else if (start == end)
    cli_fail (error, _ ("Cannot read %s: it is empty."), name);
  else
    return g_strndup (start, end - start);
  return NULL;
}

/* Not through stdio, whose buffer would keep a copy. */
static RelaySecret *
read_line (int fd, const char *name, GError **error)
{
  char buffer[MAX_INPUT_SIZE + 1] = {0};
  gboolean typed = isatty (fd);
  RelaySecret *line = NULL;
  gsize length = 0;
  gssize count;

  do {
    count = TEMP_FAILURE_RETRY (read (fd, buffer + length, MAX_INPUT_SIZE - length));
    length += MAX (count, 0);
  } while (count > 0 && length < MAX_INPUT_SIZE && !(typed && buffer[length - 1] == '\n'));

  if (count < 0)
    fail_to_read (name, error);
  else
    line = find_line (buffer, length, name, error);
  explicit_bzero (buffer, sizeof buffer);
  return line;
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
  g_printerr ("%s ", prompt);
  secret = read_line (STDIN_FILENO, _ ("the answer"), error);
  signal (SIGCONT, on_continue);
  /* Flushed, so that the rest of a pasted secret does not reach the shell. */
  tcsetattr (STDIN_FILENO, TCSAFLUSH, &terminal_before);
  signal (SIGINT, on_interrupt);
  signal (SIGTERM, on_terminate);
  return secret;
}

RelaySecret *
cli_read_secret (const char *path, const char *prompt, GError **error)
{
  RelaySecret *secret;
  int fd;

  if (path == NULL || g_str_equal (path, "-")) {
    if (tcgetattr (STDIN_FILENO, &terminal_before) == 0)
      return ask_without_echo (prompt, error);
    return read_line (STDIN_FILENO, _ ("standard input"), error);
  }

  fd = open (path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) {
    fail_to_read (path, error);
    return NULL;
  }
  secret = read_line (fd, path, error);
  close (fd);
  return secret;
}

char *
cli_ask (const char *prompt, GError **error)
{
  char *answer;

  g_printerr ("%s ", prompt);
  answer = read_line (STDIN_FILENO, _ ("the answer"), error);
  return answer != NULL ? g_strstrip (answer) : NULL;
}
