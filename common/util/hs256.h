/* JSON Web Tokens signed with HMAC-SHA256 (RFC 7519), for the local broker and the publisher. */
#pragma once

#include <glib.h>

/* The whole token, for claims that are the text of a JSON object. */
char *relay_hs256_sign (const char *claims_json, const guint8 *key, gsize key_length);

/* The text of the claims if the key signed this token, else NULL. No claim is looked at. */
char *relay_hs256_verify (const char *token, const guint8 *key, gsize key_length);
