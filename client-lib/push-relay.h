/* libpush-relay: push messages for desktop apps. Include this header and no other. */
#pragma once

#include "push-relay-account.h"
#include "push-relay-app-list.h"
#include "push-relay-button.h"
#include "push-relay-client.h"
#include "push-relay-enum-types.h"
#include "push-relay-error.h"
#include "push-relay-match.h"
#include "push-relay-message.h"
#include "push-relay-options.h"
#include "push-relay-status.h"
#include "push-relay-subscription.h"
#include "push-relay-topic.h"
#include "push-relay-version.h"
