/* Where the checks send their findings. */
#pragma once

#include "tools/doctor/finding.h"

/* A check makes a copy with the `url` or `app` that its findings are about. */
typedef struct {
  DoctorFindingFunc func;
  gpointer user_data;
  const char *url; /* (nullable) */
  const char *app; /* (nullable) */
} DoctorReporter;

/* `sentence` and `cure` may be NULL, and an empty sentence counts as none. */
static inline void
doctor_report (const DoctorReporter *self, DoctorGrade grade, const char *step,
               const char *sentence, const char *cure)
{
  const DoctorFinding finding = {
      .grade = grade,
      .url = (char *) self->url,
      .app = (char *) self->app,
      .step = (char *) step,
      .sentence = g_strcmp0 (sentence, "") != 0 ? (char *) sentence : NULL,
      .cure = (char *) cure,
  };

  self->func (&finding, self->user_data);
}
