/* One HTTP request with JSON in and out, for the REST API and the control API alike. */
#pragma once

#include "credentials.h"

#include <libsoup/soup.h>

typedef enum {
  BROKER_FIELD_TEXT,
  BROKER_FIELD_ID,     /* text that follows Appwrite's rule for ids */
  BROKER_FIELD_NEW_ID, /* such an id, or unique() */
  BROKER_FIELD_BOOLEAN,
  BROKER_FIELD_INTEGER,
  BROKER_FIELD_TEXTS,
  BROKER_FIELD_IDS,
  BROKER_FIELD_OBJECT,
} BrokerFieldType;

/* A member that the request's body may have. A list of them ends with one that has no name. */
typedef struct {
  const char *name;
  BrokerFieldType type;
  gboolean required;
  gint64 max; /* an integer's value; a text's characters, or 0 for any number */
  gint64 min; /* an integer's value */
} BrokerField;

typedef struct {
  Broker *broker;
  SoupServerMessage *message;
  BrokerProject *project;
  JsonObject *body;   /* checked against the route's fields, and without its nulls */
  JsonObject *answer; /* for the handler to fill in */
  guint status;
  char *ids[2];      /* (owned) what stands in the path for the route's words in capitals */
  GHashTable *query; /* (owned) */
  gpointer data;     /* for the handlers, from whoever routes the call */
} BrokerCall;

typedef struct {
  const char *method;
  const char *path;
  void (*handle) (BrokerCall *call);
  const BrokerField *fields; /* (nullable) */
} BrokerRoute;

/* The fields of one route. */
#define BROKER_FIELDS(...) ((const BrokerField[]){__VA_ARGS__, {NULL}})

void broker_call_init (BrokerCall *self, Broker *broker, SoupServerMessage *message);

/* Sends the answer, and whatever the call has queued on connections. */
void broker_call_finish (BrokerCall *self);

/* Makes the answer an error in Appwrite's form. */
void broker_call_fail (BrokerCall *self, guint status, const char *type, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
void broker_call_fail_invalid (BrokerCall *self, const char *name, const char *rule);
void broker_call_fail_error (BrokerCall *self, const GError *error);

/* Finds the request's route and sets `ids`; NULL if it has none. The tables end with NULL, and each
 * with an empty route. */
const BrokerRoute *broker_call_route (BrokerCall *self, const BrokerRoute *const *tables);

/* Fails the call unless the body is as the fields say. */
gboolean broker_call_read_body (BrokerCall *self, const BrokerField *fields);

/* An absent member gives NULL, FALSE or the fallback. The list borrows its strings. */
const char *broker_call_get_text (const BrokerCall *self, const char *name);
gboolean broker_call_get_boolean (const BrokerCall *self, const char *name);
gint64 broker_call_get_integer (const BrokerCall *self, const char *name, gint64 fallback);
const char **broker_call_get_texts (const BrokerCall *self, const char *name);

/* The index of the member's value among the names, of which the first is NULL and others may be.
 * 0, with the call failed, if it is none of them. */
guint broker_call_choose (BrokerCall *self, const char *member, const char *const *names,
                          guint count);

/* Sets `$id` and the dates that each of Appwrite's models has. */
void broker_call_describe (BrokerCall *self, const char *id);

/* The id that a BROKER_FIELD_NEW_ID asks for. */
char *broker_call_choose_id (const BrokerCall *self, const char *name);

const char *broker_call_get_query (const BrokerCall *self, const char *name);
const char *broker_call_get_header (const BrokerCall *self, const char *name);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (BrokerCall, broker_call_finish)
