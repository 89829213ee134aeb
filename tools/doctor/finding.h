/* The result of one check of the set-up. */
#pragma once

#include <glib.h>

typedef enum {
  DOCTOR_OK,
  DOCTOR_WARNING,
  DOCTOR_FAILURE,
} DoctorGrade;

/* The texts are translated plain text. They may quote a server, so escape them for display. */
typedef struct {
  DoctorGrade grade;
  char *url;      /* (nullable): the broker that it is about, also that of `app` */
  char *app;      /* (nullable): the app that it is about */
  char *step;     /* what was checked, such as "Keyring", "TLS" or an app's id */
  char *sentence; /* (nullable): what was found */
  char *cure;     /* (nullable): what to do about it, unless the sentence says so */
} DoctorFinding;

/* The finding lasts until this returns. */
typedef void (*DoctorFindingFunc) (const DoctorFinding *finding, gpointer user_data);

DoctorFinding *doctor_finding_copy (const DoctorFinding *finding);
void doctor_finding_free (DoctorFinding *finding);
