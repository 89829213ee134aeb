/* What SignIn is given, checked and normalised. */
#pragma once

#include "appwrite/credential.h"

/* As the caller pasted them; NULL where not given. */
typedef struct {
  const char *endpoint;
  const char *push_endpoint;
  const char *project;
  const char *jwt;
  const char *session;
  const char *username;
  const char *password;
  const char *client_id;
  const char *provider;
  gboolean wake_for_credential;
} RelaySignInOptions;

typedef struct {
  char *url;
  char *dial_url;  /* `url` with the final slash that was given */
  char *endpoint;  /* normalised; empty if there is none that could be used */
  char *provider;  /* may be empty */
  char *project;   /* may be empty with a password */
  char *client_id; /* empty for the default */
  AppwriteCredentialKind kind;
  AppwriteCredential credential; /* for a password, the user id is the user name */
} RelaySignIn;

gboolean relay_sign_in_parse (const RelaySignInOptions *options, RelaySignIn *sign_in,
                              GError **error);
void relay_sign_in_clear (RelaySignIn *sign_in);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RelaySignIn, relay_sign_in_clear)
