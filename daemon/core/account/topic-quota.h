/* The limits on the topics of an app and of an account. */
#pragma once

#include "core/account/member.h"

/* Whether the account has room for the member's topics and the set `more` (nullable); with
 * `exclusive`, for `more` alone. The member may still belong to another account. */
gboolean relay_topic_quota_check (const RelayAccountInfo *account, const RelayMember *member,
                                  GHashTable *more, gboolean exclusive, GError **error);

/* For a call that names too many, before all of them are looked at. */
gboolean relay_topic_quota_check_count (guint topics, GError **error);
