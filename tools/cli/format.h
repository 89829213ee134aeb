/* A message as one escaped line, with its newline. */
#pragma once

#include "push-relay.h"

/* For a person: time, topic, title, body and data. */
char *cli_format_text (PushRelayMessage *message, gboolean colour);

/* For a program: a JSON object. */
char *cli_format_json (PushRelayMessage *message);
