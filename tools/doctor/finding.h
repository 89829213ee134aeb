/* The result of one check, in words for a person who does not know how push works. */
#pragma once

#include <glib.h>

typedef enum {
  DOCTOR_OK,
  DOCTOR_WARNING,
  DOCTOR_FAILURE,
} DoctorGrade;

/* What a window can offer as a button. */
typedef enum {
  DOCTOR_REMEDY_NONE,
  DOCTOR_REMEDY_START_DAEMON,
  DOCTOR_REMEDY_OPEN_APP,
  DOCTOR_REMEDY_CHECK,
  DOCTOR_REMEDY_DESKTOP_SETTINGS,
} DoctorRemedy;

/* The texts are translated plain text, and all but `step` may be NULL. They may quote a server, so
 * escape them for display. */
typedef struct {
  DoctorGrade grade;
  const char *step;     /* what was checked, such as "Keyring" or an app's id */
  const char *sentence; /* what was found, as a headline */
  const char *cure;     /* what anyone can do about it */
  const char *detail;   /* the technical cause: addresses, protocol steps and reason codes */
  const char *hint;     /* what a developer, or someone at a terminal, can do about it */
  DoctorRemedy remedy;
  gboolean minor;  /* chosen, passing or past, so that a list of apps need not flag it */
  const char *url; /* the broker that it is about, also that of `app` */
  const char *app; /* the app that it is about */
} DoctorFinding;

DoctorFinding *doctor_finding_copy (const DoctorFinding *finding);
void doctor_finding_free (DoctorFinding *finding);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (DoctorFinding, doctor_finding_free)

/* The finding lasts until this returns. */
typedef void (*DoctorFindingFunc) (const DoctorFinding *finding, gpointer user_data);

/* An array that owns its findings, and the DoctorFindingFunc that adds copies to one. */
GPtrArray *doctor_findings_new (void);
void doctor_findings_add (const DoctorFinding *finding, gpointer findings);

/* Where a check sends its findings, and the `url` and `app` (both nullable) that they are about. */
typedef struct {
  DoctorFindingFunc func;
  gpointer user_data;
  const char *url;
  const char *app;
} DoctorReporter;

/* A `step` of NULL is the app's id. */
void doctor_reporter_add (const DoctorReporter *self, const DoctorFinding *finding);

/* Takes the fields of a finding: grade, step, sentence, cure, and any others by name. */
#define DOCTOR_REPORT(reporter, ...) doctor_reporter_add (reporter, &(DoctorFinding){__VA_ARGS__})
