/* Reads an a{sv} into a struct, as a table of keys describes it. */
#pragma once

#include <glib.h>

typedef enum {
  RELAY_OPTION_STRING,  /* const char *, borrowed from the dictionary */
  RELAY_OPTION_STRINGS, /* only checks for `as`: a value does not outlive the parsing */
  RELAY_OPTION_BOOLEAN, /* gboolean */
  RELAY_OPTION_INTEGER, /* gint64, from `min` to `max` */
  RELAY_OPTION_FLAG,    /* the bit `flag` of a RelayOptionFlags */
} RelayOptionKind;

typedef struct {
  guint given;
  guint values;
} RelayOptionFlags;

typedef struct {
  const char *key; /* NULL ends the table */
  RelayOptionKind kind;
  glong offset;
  guint flag;
  gint64 min;
  gint64 max;
} RelayOption;

/* An unknown key or a wrong type is PUSH_RELAY_ERROR_INVALID_ARGUMENT. Fields whose key is absent
 * are left as they are. */
gboolean relay_option_table_parse (const RelayOption *table, GVariant *dictionary, gpointer values,
                                   GError **error);
