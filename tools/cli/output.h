/* Prints text that came from anywhere, so that a terminal shows it and does not obey it. */
#pragma once

#include "tools/doctor/finding.h"

#include <json-glib/json-glib.h>
#include <stdio.h>

typedef enum {
  CLI_STYLE_PLAIN,
  CLI_STYLE_STRONG,
  CLI_STYLE_FAINT,
  CLI_STYLE_GOOD,
  CLI_STYLE_WARNING,
  CLI_STYLE_BAD,
} CliStyle;

/* One line of valid UTF-8, with control, line-breaking and bidi characters as escapes. */
char *cli_escape_for_terminal (const char *text);

/* Likewise, in the locale's encoding and between the escape sequences of that style. */
char *cli_styled (const char *text, CliStyle style);

/* Whether `stream` is a terminal that takes escape sequences, and NO_COLOR is not set. */
gboolean cli_has_colour (FILE *stream);

/* Escapes `text` and writes it, in that style where the stream has colour. */
void cli_write (FILE *stream, CliStyle style, const char *text);

/* One escaped line on standard output. */
void cli_say (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* One escaped line on standard error, after the command's name. */
void cli_warn (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* One escaped line on standard error that is no complaint. */
void cli_note (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* A finding with its mark, and below it what to do. In a `table`, it is indented and has no step.
 */
void cli_say_finding (const DoctorFinding *finding, gboolean table);

/* The object as escaped UTF-8, followed by `end`. `data` (nullable) is JSON text on one line, which
 * becomes the member "data" as it is, so that its numbers keep their digits. */
char *cli_json_to_line (JsonObject *object, const char *data, const char *end);

/* Fails with a G_FILE_ERROR if anything written to standard output so far was not taken. */
gboolean cli_flush (GError **error);

/* Sets that error from an errno, and returns FALSE. */
gboolean cli_fail_to_write (int code, GError **error);
