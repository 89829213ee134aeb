/* What publish prints: a line for each token, and a progress bar on a terminal. */
#pragma once

#include <glib.h>

typedef struct {
  gboolean json;
  guint64 count;
  guint64 failures;

  GString *lines;   /* (owned): not written yet */
  GError *error;    /* (owned) (nullable): the first write that failed */
  gboolean has_bar; /* standard error is a UTF-8 terminal */
  gboolean bar_is_drawn;
  gint64 bar_time;
} CliResults;

void cli_results_init (CliResults *self, gboolean json);
void cli_results_clear (CliResults *self);

/* A PublisherResultFunc, with the CliResults as its data. */
void cli_results_add (const char *token, gboolean accepted, const char *reason, gpointer self);

/* Writes the new lines at once. `expected` is the likely number of tokens, or 0 if unknown. */
void cli_results_write (CliResults *self, guint64 expected);

/* Writes the rest and takes the bar away. Fails unless every token was accepted and said so. */
gboolean cli_results_finish (CliResults *self, GError **error);
