/* What a subcommand of the command is, and how it reads its command line. */
#pragma once

#include <glib.h>

typedef struct CliSubcommand CliSubcommand;

struct CliSubcommand {
  const char *name;
  const char *operands; /* for the usage line, such as "[TOPIC…]"; NULL if it takes none */
  const char *summary;  /* marked with N_() */
  const char *details;  /* (nullable) for --help, marked with N_() */
  const char *examples; /* indented command lines, each with its newline */
  /* `args` is the subcommand's name and what follows it. FALSE with a G_OPTION_ERROR is a usage
   * error (exit 2); any other FALSE is exit 1. The error is printed for the subcommand, which may
   * leave it unset if it has said what failed. */
  gboolean (*run) (const CliSubcommand *subcommand, GStrv args, GError **error);
};

extern const CliSubcommand cli_subcommand_badge;
extern const CliSubcommand cli_subcommand_doctor;
extern const CliSubcommand cli_subcommand_inbox;
extern const CliSubcommand cli_subcommand_listen;
extern const CliSubcommand cli_subcommand_login;
extern const CliSubcommand cli_subcommand_logout;
extern const CliSubcommand cli_subcommand_mute;
extern const CliSubcommand cli_subcommand_publish;
extern const CliSubcommand cli_subcommand_send;
extern const CliSubcommand cli_subcommand_status;
extern const CliSubcommand cli_subcommand_subscribe;
extern const CliSubcommand cli_subcommand_trace;
extern const CliSubcommand cli_subcommand_unmute;
extern const CliSubcommand cli_subcommand_unsubscribe;
extern const CliSubcommand cli_subcommand_withdraw;

/* Parses `args` by the GOptionEntry tables that follow `error`, whose descriptions are marked with
 * N_(). Answers --help and exits. `operands` may be NULL for a subcommand that takes none. */
gboolean cli_parse (const CliSubcommand *subcommand, GStrv args, GStrv *operands, GError **error,
                    ...) G_GNUC_NULL_TERMINATED;

/* Sets a usage error, and returns FALSE. */
gboolean cli_usage_error (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Sets a usage error unless `option`, such as "--endpoint", was given a value. */
gboolean cli_require (const char *option, const char *value, GError **error);

/* Likewise for each value of a repeatable option, which it strips. `values` may be NULL. */
gboolean cli_require_each (const char *option, GStrv values, GError **error);

/* Sets a usage error if `normalize` refuses `url`, which may be NULL. */
gboolean cli_check_url (const char *url, char *(*normalize) (const char *, GError **),
                        GError **error);

/* Sets a usage error unless the value of `option` is a decimal number from 0 to `largest`. */
gboolean cli_parse_number (const char *option, char *text, guint32 largest, guint32 *number,
                           GError **error);

/* Sets an error that is not one of usage, and returns FALSE. */
gboolean cli_fail (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Takes "45s", "90m", "1h30m", "1.5 hours" or "2d", up to a year. A number alone counts as seconds
 * if `unit_optional`. Anything else, or no time at all, is a usage error that names `option`. */
gboolean cli_parse_duration (const char *option, const char *text, gboolean unit_optional,
                             GTimeSpan *duration, GError **error);
