/* `ulam dashboard`: prints a link to the coordinator's page. */
#include <stdio.h>

#include "cli/client.h"
#include "report/text.h"

static ExitStatus run(CommandLine *line) {
    gboolean read_only = false;
    gboolean compute = false;
    const GOptionEntry entries[] = {
        {"read-only", 0, 0, G_OPTION_ARG_NONE, &read_only, "One that lets people only look",
         nullptr},
        {"compute", 0, 0, G_OPTION_ARG_NONE, &compute,
         "One that lets their browsers only compute, by a new invitation", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    g_auto(Client) client = {};
    g_autoptr(GError) error = nullptr;
    if (!client_open(&client, line, &error)) {
        return command_fail(error);
    }
    g_autoptr(json_t) nothing = json_object();
    g_auto(Answer) access = client_ask(&client, &(ClientRequest){.path = "/v1/access"});
    g_auto(Answer) issued =
        compute ? client_ask(&client, &(ClientRequest){.path = "/v1/invitations", .body = nothing})
                : (Answer){ANSWER_OK, nullptr};
    if (answer_is_refusal(&access) || answer_is_refusal(&issued)) {
        return client_fail(answer_is_refusal(&access) ? &access : &issued);
    }
    g_autoptr(GString) link = g_string_new(client.url);
    g_string_append(link, "/#");
    if (read_only || !compute) {
        g_autofree char *read_token = text_of_json(json_object_get(access.body, "read_token"), "");
        g_string_append(link, "token=");
        g_string_append_uri_escaped(link, read_only ? read_token : client.token, nullptr, false);
    }
    if (compute) {
        g_autofree char *invitation = text_of_json(json_object_get(issued.body, "invitation"), "");
        g_string_append(link, read_only ? "&join=" : "join=");
        g_string_append_uri_escaped(link, invitation, ":/", false);
    }
    g_autoptr(json_t) body = json_pack("{so}", "link", value_of_text(link->str));
    if (client.format == FORMAT_JSON) {
        print_json(body);
    } else {
        puts(link->str);
    }
    return STATUS_DONE;
}

const Command dashboard_command = {
    .name = "dashboard",
    .summary = "Print a link to the coordinator's page",
    .details = "The link is a secret. With no option it allows everything; with both, looking and\n"
               "computing.",
    .run = run,
};
