/* A credential is refused, or gives a usable user id and a secret that reads the same again. */
#include "fuzz.h"

#include "appwrite/credential.h"
#include "mqtt/topic.h"

static void
check (AppwriteCredentialKind kind, const char *text)
{
  g_auto (AppwriteCredential) credential = {0};
  g_auto (AppwriteCredential) again = {0};
  g_autoptr (GError) error = NULL;

  if (!appwrite_credential_parse (kind, text, &credential, &error)) {
    fuzz_check_text (error->message);
    return;
  }

  fuzz_check_text (credential.user_id);
  g_assert_true (mqtt_topic_name_is_valid (credential.user_id));
  g_assert_true (g_str_is_ascii (credential.secret));
  g_assert_cmpint (credential.expires, >=, 0);

  g_assert_true (appwrite_credential_parse (kind, credential.secret, &again, NULL));
  g_assert_cmpstr (again.secret, ==, credential.secret);
  g_assert_cmpstr (again.user_id, ==, credential.user_id);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);

  check (APPWRITE_CREDENTIAL_JWT, text);
  check (APPWRITE_CREDENTIAL_SESSION, text);

  /* Mutations seldom get through base64, so the input also stands for the claims inside. */
  g_autofree char *claims = g_base64_encode (data, size);
  check (APPWRITE_CREDENTIAL_SESSION, claims);
  g_strdelimit (claims, "+", '-');
  g_strdelimit (claims, "/", '_');
  g_autofree char *jwt = g_strconcat ("e30.", claims, ".c2ln", NULL);
  check (APPWRITE_CREDENTIAL_JWT, jwt);
  return 0;
}
