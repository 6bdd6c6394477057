// SPDX-License-Identifier: GPL-2.0
/* How many contexts each user has open. */
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "quota.h"

static unsigned int max_user_contexts = 4096;
module_param(max_user_contexts, uint, 0644);
MODULE_PARM_DESC(max_user_contexts, "Contexts that one user may have open (default 4096)");

struct account {
	struct list_head node;
	kuid_t uid;
	unsigned int nr_contexts;
};

static DEFINE_MUTEX(accounts_mutex);
static LIST_HEAD(accounts);

static struct account *find_account(kuid_t uid)
{
	struct account *account;

	list_for_each_entry(account, &accounts, node)
		if (uid_eq(account->uid, uid))
			return account;
	return NULL;
}

static int charge_locked(kuid_t uid)
{
	struct account *account = find_account(uid);

	if ((account ? account->nr_contexts : 0) >= READ_ONCE(max_user_contexts))
		return -EDQUOT;

	if (!account) {
		account = kzalloc(sizeof(*account), GFP_KERNEL_ACCOUNT);
		if (!account)
			return -ENOMEM;
		account->uid = uid;
		list_add(&account->node, &accounts);
	}
	account->nr_contexts++;
	return 0;
}

int pmulab_quota_charge(kuid_t uid)
{
	int err;

	mutex_lock(&accounts_mutex);
	err = charge_locked(uid);
	mutex_unlock(&accounts_mutex);
	return err;
}

void pmulab_quota_refund(kuid_t uid)
{
	struct account *account;

	mutex_lock(&accounts_mutex);
	account = find_account(uid);
	if (!--account->nr_contexts) {
		list_del(&account->node);
		kfree(account);
	}
	mutex_unlock(&accounts_mutex);
}
