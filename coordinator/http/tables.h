/* Reads a table for a client that cannot, such as the dashboard. Nothing of it is kept. */
#pragma once

#include "coordinator/clerk.h"
#include "coordinator/http/server.h"
#include "sheet/sheet.h"

void table_send(Clerk *clerk, GBytes *table, SheetRequest request, Exchange *exchange);
