"""Send the operator's backend a signed webhook, for its own push service."""

from datetime import UTC, datetime

import urllib3
from pydantic_core import to_json
from standardwebhooks import Webhook

from palate.context import AppContext
from palate.models.meal_context import MealContext
from palate.recommender.query import RecommendationQuery
from palate.repositories.webhooks import WebhookDelivery, load_webhook_settings
from palate.services.dish_lookup import get_menu_rules
from palate.services.venue_recommendations import (
    load_group_members,
    locate_venues,
    recommend_at_venues,
)
from palate.venues.observations import LocationObservation

_WEBHOOK_DISH_COUNT = 3
_TIMEOUT_SECONDS = 4
_HTTP_GONE = 410


def deliver_webhook(app_context: AppContext, delivery: WebhookDelivery) -> bool:
    """Send the webhook. Return True if it was delivered or is obsolete, and False to retry."""
    now, target = app_context.clock(), load_webhook_settings(app_context.documents).target
    diner = app_context.diners.load(delivery.diner)
    notices = diner.outing.drop_expired(now).notices if diner and diner.sharing.enabled else ()
    notice = next((candidate for candidate in notices if candidate.id == delivery.notice), None)
    if not (diner and notice and target):
        return True
    members, _ = load_group_members(app_context, diner)
    nearby = locate_venues(
        app_context.venues, get_menu_rules(app_context), LocationObservation([notice.venue])
    )
    results = recommend_at_venues(
        app_context, members, nearby, RecommendationQuery(count=_WEBHOOK_DISH_COUNT), MealContext()
    )
    if not (results and results[0].recommendations.own):
        return True
    venue, recommendations = nearby[0].venue_with_menu.venue, results[0].recommendations
    dishes = recommendations.shared or recommendations.own
    data = {
        "diner_id": diner.id,
        "user_id": diner.account.user_id,
        "venue": {"id": venue.id, "name": venue.details.name},
        # Reasons and notes are omitted: they reveal allergies and goals to a push service.
        "dishes": [
            {"id": recommended.dish.id, "title": recommended.dish.title} for recommended in dishes
        ],
        "for_table": len(members) > 1 and bool(recommendations.shared),
    }
    notified_at, sent_at = datetime.fromtimestamp(notice.at, UTC), datetime.now(UTC)
    body = to_json({"type": "venue.nearby", "timestamp": notified_at, "data": data}).decode()
    headers = {
        "content-type": "application/json",
        "webhook-id": f"msg_{notice.id}",
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Webhook(target.secret).sign(f"msg_{notice.id}", sent_at, body),
    }
    try:
        # `retries=False` also disables redirects. The response body is never read.
        with urllib3.request(
            "POST",
            target.url,
            body=body.encode(),
            headers=headers,
            timeout=urllib3.Timeout(total=_TIMEOUT_SECONDS),
            retries=False,
            preload_content=False,
        ) as response:
            return 200 <= response.status < 300 or response.status == _HTTP_GONE
    except urllib3.exceptions.HTTPError:
        return False
