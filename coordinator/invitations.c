#include "coordinator/invitations.h"

#include <inttypes.h>
#include <string.h>

struct Invitations {
    Coordinator *coordinator;
    char *host;
    const char *own_address; /* by which this process reaches the port */
    uint16_t port;
    Key public;
    GArray *records; /* of InvitationRecord */
};

/* A write to the store, and whom to tell. */
typedef struct {
    Invitations *invitations;
    Reply reply;
    InvitationRecord record;
    Invitation invitation;
} Change;

static void change_free(Change *change) {
    invitation_clear(&change->invitation);
    g_free(change);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)

static const InvitationRecord *record_at(const Invitations *invitations, guint place) {
    return &g_array_index(invitations->records, InvitationRecord, place);
}

static void admit(const Invitations *invitations, const InvitationRecord *record) {
    gate_admit(coordinator_gate(invitations->coordinator), record->id, &record->key);
}

static bool listen_at(Gate *gate, const Doorway *doorway, uint16_t *port, GError **error) {
    *port = doorway->preferred_port;
    if (doorway->port == 0 && gate_listen(gate, doorway->address, port, nullptr)) {
        return true;
    }
    *port = doorway->port;
    return gate_listen(gate, doorway->address, port, error);
}

Invitations *invitations_open(Coordinator *coordinator, Store *store, const Doorway *doorway,
                              GError **error) {
    Key secret;
    uint16_t port = 0;
    g_autoptr(GArray) records = store_list_invitations(store, error);
    if (!records || !store_secret_key(store, &secret, error) ||
        !gate_secure(coordinator_gate(coordinator), &secret, error) ||
        !listen_at(coordinator_gate(coordinator), doorway, &port, error)) {
        return nullptr;
    }
    Invitations *invitations = g_new(Invitations, 1);
    *invitations = (Invitations){coordinator, g_strdup(doorway->host), doorway->own_address,
                                 port,        key_public_of(&secret),  g_steal_pointer(&records)};
    for (guint i = 0; i < invitations->records->len; i++) {
        admit(invitations, record_at(invitations, i));
    }
    return invitations;
}

void invitations_free(Invitations *invitations) {
    g_array_unref(invitations->records);
    g_free(invitations->host);
    g_free(invitations);
}

uint16_t invitations_port(const Invitations *invitations) {
    return invitations->port;
}

bool invitations_from_within(const Invitations *invitations, const Key *secret,
                             Invitation *invitation) {
    Key public = key_public_of(secret);
    for (guint i = 0; i < invitations->records->len; i++) {
        if (memcmp(&record_at(invitations, i)->key, &public, sizeof public) == 0) {
            *invitation = (Invitation){g_strdup(invitations->own_address), invitations->port,
                                       invitations->public, *secret};
            return true;
        }
    }
    return false;
}

static json_t *record_json(const InvitationRecord *record) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(record->created);
    g_autofree char *created = time ? g_date_time_format_iso8601(time) : nullptr;
    return json_pack("{sI ss?}", "id", (json_int_t)record->id, "created", created);
}

json_t *invitations_json(const Invitations *invitations) {
    json_t *rows = json_array();
    for (guint i = 0; i < invitations->records->len; i++) {
        json_array_append_new(rows, record_json(record_at(invitations, i)));
    }
    return rows;
}

static bool write_invitation(Store *store, void *data, GError **error) {
    return store_add_invitation(store, &((Change *)data)->record, error);
}

static void take_issued(void *data, const GError *error) {
    g_autoptr(Change) change = data;
    if (error) {
        reply_with(change->reply, answer_of_error(error));
        return;
    }
    g_array_append_val(change->invitations->records, change->record);
    admit(change->invitations, &change->record);
    g_info("invitation %" PRId64 " issued", change->record.id);
    g_autofree char *line = invitation_format(&change->invitation);
    json_t *body = record_json(&change->record);
    json_object_set_new(body, "invitation", json_string(line));
    reply_with(change->reply, (Answer){ANSWER_CREATED, body});
}

void invitations_issue(Invitations *invitations, const char *host, Reply reply) {
    Change change = {.invitations = invitations, .reply = reply};
    change.invitation = (Invitation){g_strdup(host ?: invitations->host), invitations->port,
                                     invitations->public, key_new_secret()};
    change.record.key = key_public_of(&change.invitation.secret);
    change.record.created = g_get_real_time() / G_USEC_PER_SEC;
    clerk_write(coordinator_clerk(invitations->coordinator), write_invitation, take_issued,
                g_memdup2(&change, sizeof change));
}

static bool is_meant(const InvitationRecord *record, int64_t id) {
    return id == 0 || record->id == id;
}

/* Returns how many there were. */
static unsigned bar(const Invitations *invitations, int64_t id) {
    unsigned count = 0;
    for (guint i = 0; i < invitations->records->len; i++) {
        const InvitationRecord *record = record_at(invitations, i);
        if (is_meant(record, id)) {
            gate_bar(coordinator_gate(invitations->coordinator), record->id);
            scheduler_revoke(coordinator_scheduler(invitations->coordinator), record->id);
            count++;
        }
    }
    return count;
}

static bool erase_invitations(Store *store, void *data, GError **error) {
    return store_delete_invitation(store, ((const Change *)data)->record.id, error);
}

static void take_revoked(void *data, const GError *error) {
    g_autoptr(Change) change = data;
    Invitations *invitations = change->invitations;
    if (error) {
        reply_with(change->reply, answer_refusal(ANSWER_FAILED, "revoked only until a restart: %s",
                                                 error->message));
        return;
    }
    unsigned count = bar(invitations, change->record.id); /* with any issued just before */
    for (guint i = invitations->records->len; i-- > 0;) {
        if (is_meant(record_at(invitations, i), change->record.id)) {
            g_info("invitation %" PRId64 " revoked", record_at(invitations, i)->id);
            g_array_remove_index(invitations->records, i);
        }
    }
    reply_with(change->reply, (Answer){ANSWER_OK, json_pack("{si}", "revoked", (int)count)});
}

void invitations_revoke(Invitations *invitations, int64_t id, Reply reply) {
    if (bar(invitations, id) == 0 && id != 0) {
        reply_with(reply, answer_refusal(ANSWER_NOT_FOUND, "there is no invitation %" PRId64, id));
        return;
    }
    Change change = {.invitations = invitations, .reply = reply, .record.id = id};
    clerk_write(coordinator_clerk(invitations->coordinator), erase_invitations, take_revoked,
                g_memdup2(&change, sizeof change));
}
