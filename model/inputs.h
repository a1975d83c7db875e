/* For ModelSpec's `inputs_as_outputs`: a model that reports on what it draws. */
#pragma once

#include "model/law.h"

/* Call it before the model is run. */
void start_noting_inputs(Elaborator *e);

/* Does nothing unless that was called. */
void note_input(Elaborator *e, uint32_t slot, Law law);

/* Once the form has its variables. */
void declare_inputs_instead(Elaborator *e);
