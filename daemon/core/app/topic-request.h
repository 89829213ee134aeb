/* The topics that a call names, and the options that it gives them. */
#pragma once

#include "core/account/account-info.h"
#include "core/relay-types.h"

typedef struct {
  GPtrArray *topics; /* (owned): each once, in the order given, with a NULL after the last */
  GHashTable *set;   /* of the same strings (unowned) */
  guint given;       /* RelayTopicFlags */
  guint flags;
  char *title;      /* (nullable); empty for none */
  gboolean joining; /* it waits for its subscriber rows, and the broker is not asked yet */
  /* (nullable) For SetSubscriptions: the set of topics (owned) that later calls have stored, which
   * it does not drop. */
  GHashTable *spared;
} RelayTopicRequest;

/* For Subscribe and SetSubscriptions or, without `options`, for Unsubscribe. */
RelayTopicRequest *relay_topic_request_new (const RelayAccountInfo *account,
                                            const char *const *names,
                                            const RelaySubscribeOptions *options, GError **error);
void relay_topic_request_free (RelayTopicRequest *self);

/* A subscription's options once the request is stored. `stored` may be NULL; the title is
 * borrowed. */
RelayTopicOptions relay_topic_request_merge (const RelayTopicRequest *self,
                                             const RelayTopicOptions *stored);
gboolean relay_topic_request_passes_join (const RelayTopicRequest *self);
gboolean relay_topic_request_drops (const RelayTopicRequest *self, const char *topic);

void relay_topic_request_end_joining (RelayTopicRequest *self);
void relay_topic_request_clear_join (RelayTopicRequest *self);
void relay_topic_request_rename (RelayTopicRequest *self, const char *from, const char *to);
/* `later` has overtaken this request, and is stored. */
void relay_topic_request_spare (RelayTopicRequest *self, const RelayTopicRequest *later);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayTopicRequest, relay_topic_request_free)
