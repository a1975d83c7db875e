/* An output's linear budget: its inputs, their combination, and the verdict on it. */
#pragma once

#include "report/result_rows.h"

void add_gum_inputs(Sheet *sheet, const Finding *finding);
void add_gum_totals(Sheet *sheet, const Finding *finding);
void add_gum_verdict(Sheet *sheet, const Finding *finding);
