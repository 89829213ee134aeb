/* SignIn. */
#pragma once

#include "core/account/accounts.h"
#include "core/app/app.h"
#include "core/app/sign-in-options.h"

/* `app` is NULL for one that is not signed in. Returns it, or the new app, or NULL on failure. */
RelayApp *relay_app_sign_in (const RelayAppEnvironment *environment, RelayAccounts *accounts,
                             RelayApp *app, const char *name, const RelaySignInOptions *options,
                             GError **error);
