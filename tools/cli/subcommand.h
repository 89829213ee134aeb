/* What a verb of the command is, and how it reads its command line. */
#pragma once

#include <glib.h>

typedef struct CliVerb CliVerb;

struct CliVerb {
  const char *name;
  const char *operands; /* for the usage line, such as "[TOPIC…]"; NULL if it takes none */
  const char *summary;  /* marked with N_() */
  const char *examples; /* indented command lines, each with its newline */
  /* `args` is the verb's name and what follows it. FALSE with a G_OPTION_ERROR is a usage error
   * (exit 2); any other FALSE is exit 1. The error is printed for the verb, which may leave it
   * unset if it has said what failed. */
  gboolean (*run) (const CliVerb *verb, GStrv args, GError **error);
};

extern const CliVerb cli_verb_doctor;
extern const CliVerb cli_verb_listen;
extern const CliVerb cli_verb_login;
extern const CliVerb cli_verb_logout;
extern const CliVerb cli_verb_mute;
extern const CliVerb cli_verb_publish;
extern const CliVerb cli_verb_send;
extern const CliVerb cli_verb_status;
extern const CliVerb cli_verb_subscribe;
extern const CliVerb cli_verb_unmute;
extern const CliVerb cli_verb_unsubscribe;

/* Parses `args` by the GOptionEntry tables that follow `error`, whose descriptions are marked with
 * N_(). Answers --help and exits. `operands` may be NULL for a verb that takes none. */
gboolean cli_parse (const CliVerb *verb, GStrv args, GStrv *operands, GError **error,
                    ...) G_GNUC_NULL_TERMINATED;

/* Sets a usage error, and returns FALSE. */
gboolean cli_usage_error (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Sets a usage error unless `option`, such as "--endpoint", was given a value. */
gboolean cli_require (const char *option, const char *value, GError **error);

/* Sets an error that is not one of usage, and returns FALSE. */
gboolean cli_fail (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);
