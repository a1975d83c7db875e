#include "cli/cluster.h"

#include "coordinator/http/address.h"
#include "proto/invitation.h"

#define USUAL_IDLE_SECONDS "60"

void cluster_clear(Cluster *cluster) {
    client_clear(&cluster->client);
    g_free(cluster->host);
    g_free(cluster->program);
    g_free(cluster->idle_exit);
    g_strfreev(cluster->externs);
}

bool cluster_open(Cluster *cluster, CommandLine *line, GError **error) {
    const GOptionEntry entries[] = {
        {"idle-exit", 0, 0, G_OPTION_ARG_FILENAME, &cluster->idle_exit,
         "Workers leave after so long without work; " USUAL_IDLE_SECONDS " by default", "SECONDS"},
        {"ulam", 0, 0, G_OPTION_ARG_FILENAME, &cluster->program,
         "Where the workers' machines have ulam, if not where this one does", "PATH"},
        {"host", 0, 0, G_OPTION_ARG_FILENAME, &cluster->host,
         "The coordinator's name or address, as the workers see it", "NAME"},
        extern_option(&cluster->externs),
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    double seconds = 0;
    if (!client_open(&cluster->client, line, error) ||
        !option_seconds("--idle-exit", cluster->idle_exit, &seconds, error)) {
        return false;
    }
    cluster->program = cluster->program ?: g_file_read_link("/proc/self/exe", error);
    return cluster->program != nullptr;
}

char *cluster_invite(Cluster *cluster, GError **error) {
    g_autoptr(json_t) body = json_pack("{so}", "host", value_of_text(cluster->host));
    g_auto(Answer) answer =
        client_ask(&cluster->client, &(ClientRequest){.path = "/v1/invitations", .body = body});
    if (answer_is_refusal(&answer)) {
        error_set(error, answer.status == ANSWER_BAD_INPUT ? ERROR_BAD_INPUT : ERROR_FAILED, "%s",
                  answer_error(&answer));
        return nullptr;
    }
    const char *text = json_string_value(json_object_get(answer.body, "invitation")) ?: "";
    g_auto(Invitation) invitation = {};
    if (!invitation_parse(text, &invitation, error)) {
        return nullptr;
    }
    if (address_is_loopback(invitation.host)) {
        print_notice("warning: no other machine can reach the coordinator at %s; start it with "
                     "`ulam serve --listen 0.0.0.0`",
                     invitation.host);
    }
    g_autofree char *join = g_shell_quote(text);
    g_autofree char *program = g_shell_quote(cluster->program);
    g_autofree char *idle_exit = g_shell_quote(cluster->idle_exit ?: USUAL_IDLE_SECONDS);
    GString *lines = g_string_new(nullptr);
    g_string_printf(lines, "export ULAM_JOIN=%s\nset -- %s worker --idle-exit %s", join, program,
                    idle_exit);
    for (char **option = cluster->externs; option && *option; option++) {
        g_autofree char *quoted = g_shell_quote(*option);
        g_string_append_printf(lines, " --extern=%s", quoted);
    }
    return g_string_free(g_string_append_c(lines, '\n'), false);
}
