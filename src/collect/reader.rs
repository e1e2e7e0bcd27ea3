//! Keeps a store subscribed to what the cluster's state calls for, and makes readings of it.

use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::args::{CollectArgs, Target};
use super::evidence::Evidence;
use super::inquiry::Inquiry;
use super::other_clients::OtherClients;
use super::outline::{Outline, Request, Step};
use super::question::{self, Question};
use super::reading::{Contents, Reading};
use super::selection;
use crate::apis::collection::{ClientError, Collection};
use crate::apis::kubernetes::{NODE, POD};
use crate::cluster::{Connector, Options, Store, Subscription, Text};
use crate::input::{Catalog, UnreadApi};
use crate::model::{Gap, Kind, Node, ReadFailure};
use crate::pipeline::{self, catalog};
use crate::sources::SOURCES;
use crate::time::Time;
use crate::{clock, console};

pub struct Reader<'a> {
    args: &'a CollectArgs,
    catalog: Arc<Catalog>,
    connector: Connector,
    /// The error is the reason why we have not reached the cluster yet.
    pub store: Result<Store, ClientError>,
    /// What the other clients have returned.
    pub others: Collection,
    request: Request<'a>,
    /// Whether the selected groups have turned out to need the objects of the whole cluster.
    wants_whole_cluster: bool,
    outline: Outline,
    evidence: Evidence,
    /// None unless the command has a question.
    inquiry: Option<Inquiry>,
}

/// Reads the cluster, and whatever the other clients add to it.
pub fn read_once(args: &CollectArgs, target: Target, text: Text) -> Result<Reading> {
    let clients = OtherClients::new(args)?;
    let mut reader = Reader::new(args, target, text, None);
    let start = clock::now();
    reader.others = clients.read_files()?;
    if let Err(error) = reader.connect()
        && !clients.are_useful_without_cluster()
    {
        return Err(error.into());
    }
    reader.list_groups();
    clients.gather_groups(&mut reader.others);
    let mut reading = reader.list_the_rest(start);
    // `collect` prints a snapshot even if it cannot be decoded. The command that loads it later will report the error.
    if let Ok(snapshot) = &reading.snapshot
        && !clients.is_empty()
    {
        clients.gather_details(&mut reader.others, snapshot);
        reading = reader.reading(start);
    }
    if let Some(question) = target.question {
        reading = reader.answer(question, reading, start);
    }
    if reading.collection.lists.is_empty() {
        let first = reading
            .collection
            .unknown
            .get(&NODE)
            .map(|error| format!(": {error}"));
        bail!("nothing could be collected{}", first.unwrap_or_default());
    }
    Ok(reading)
}

impl<'a> Reader<'a> {
    /// With a `poll_interval`, the store stays current after its first lists.
    pub fn new(
        args: &'a CollectArgs,
        target: Target<'a>,
        text: Text,
        poll_interval: Option<Duration>,
    ) -> Self {
        let label = args.grouping.label.as_deref();
        let catalog = Arc::new(match target.question {
            Some(_) => catalog::with_scheduling(label),
            None => catalog::with_evidence(label),
        });
        let options = Options {
            catalog: Arc::clone(&catalog),
            text,
            namespace: args.namespace.clone(),
            poll_interval,
        };
        Self {
            args,
            catalog,
            connector: Connector::new(args.settings(target.context), options),
            store: Err(ClientError::new("the cluster has not been asked")),
            others: Collection::default(),
            request: Request {
                groups: target.groups,
                has_other_clients: !args.collectors().is_empty(),
                has_namespace: args.namespace.is_some(),
                withheld: &[],
            },
            wants_whole_cluster: false,
            outline: Outline::default(),
            evidence: Evidence::default(),
            inquiry: target.question.map(|_| Inquiry::default()),
        }
    }

    pub fn without(mut self, kinds: &'a [&'static Kind]) -> Self {
        self.request.withheld = kinds;
        self
    }

    pub fn connect(&mut self) -> Result<(), ClientError> {
        self.store = self.connector.connect();
        self.store.as_ref().map(drop).map_err(Clone::clone)
    }

    pub fn context(&self) -> Option<String> {
        self.connector.context()
    }

    /// Lists the kinds whose objects are groups, and nothing that they own.
    fn list_groups(&mut self) {
        console::progress("Collecting node groups…");
        while let Ok(store) = &mut self.store {
            let outline = Outline::of(store, self.request);
            if outline.step > Step::Groups {
                return;
            }
            store.subscribe(outline.all());
            receive_any(store);
        }
    }

    fn list_the_rest(&mut self, time: Time) -> Reading {
        console::progress("Collecting Nodes and Machines…");
        loop {
            if self.update_outline() && self.is_complete() {
                let reading = self.read_and_subscribe(time);
                if self.is_complete() {
                    return reading;
                }
                console::progress("Collecting details about stuck nodes and machines…");
            } else if let Ok(store) = &mut self.store {
                receive_any(store);
            }
        }
    }

    /// Reads more until the question is answered, or until nothing more can be read for it.
    fn answer(&mut self, question: Question, mut reading: Reading, time: Time) -> Reading {
        loop {
            let (Ok(assessment), Some(inquiry), Ok(store)) =
                (reading.assess(), &mut self.inquiry, &mut self.store)
            else {
                break;
            };
            let mut wanted = question.wants(&assessment);
            if wanted.whole_cluster && !self.request.groups.is_empty() {
                self.wants_whole_cluster = true;
                drop(assessment);
                reading = self.list_the_rest(time);
                continue;
            }
            if self.request.has_namespace {
                // With -n, a list of a node's Pods would not have them all.
                (wanted.nodes, wanted.other_nodes) = Default::default();
            }
            let has_more = inquiry.extend(wanted, assessment.snapshot.all::<Node>().count())
                || question::namesakes(question, &assessment)
                    .is_some_and(|list| inquiry.subscriptions.insert(list));
            if !has_more {
                break;
            }
            drop(assessment);
            inquiry.list(store);
            reading = self.reading(time);
        }
        reading
    }

    /// Subscribes to the next lists that the outline calls for. Returns whether a reading can be made.
    pub fn update_outline(&mut self) -> bool {
        let Ok(store) = &mut self.store else {
            return true;
        };
        // Until the whole cluster is listed, readings are still made from the lists of the selected groups.
        if self.wants_whole_cluster {
            let whole = Request {
                groups: &[],
                ..self.request
            };
            let outline = Outline::of(store, whole);
            store.subscribe(outline.all());
            if outline.step == Step::Done {
                (self.request, self.wants_whole_cluster) = (whole, false);
            }
        }
        self.outline = Outline::of(store, self.request);
        if self.outline.step > Step::Groups && self.outline.selection.groups().is_empty() {
            // Once the whole cluster is listed, narrowing the lists would only mean listing again.
            self.request.groups = &[];
        }
        store.subscribe(self.outline.all());
        self.outline.step == Step::Done && store.contact.has_tried
    }

    /// Returns a kind whose first list is holding up the outline.
    pub fn unlisted_kind(&self) -> &'static Kind {
        let is_unlisted = |subscription: &&Subscription| {
            self.store
                .as_ref()
                .is_ok_and(|store| store.table(subscription).is_none())
        };
        self.outline
            .all()
            .find(is_unlisted)
            .map_or(&NODE, |subscription| subscription.kind)
    }

    /// Whether the store has listed everything that the last reading called for.
    pub fn is_complete(&self) -> bool {
        let has_evidence = |store: &Store| store.has_listed(&self.evidence.subscriptions);
        !self.wants_whole_cluster && self.store.as_ref().ok().is_none_or(has_evidence)
    }

    /// Returns what a reading is made from.
    pub fn subscriptions(&self) -> impl Iterator<Item = &Subscription> {
        let asked = self.inquiry.as_ref().map(|inquiry| &inquiry.subscriptions);
        // Each Pod is read once, even if several lists have it.
        let has_all_pods = self.store.as_ref().is_ok_and(|store| {
            self.inquiry
                .as_ref()
                .is_some_and(|own| own.has_all_pods(store))
        });
        let is_repeated = move |subscription: &Subscription| {
            asked.is_some_and(|asked| asked.contains(subscription))
                || has_all_pods && *subscription.kind == POD
        };
        let usual = self
            .outline
            .subscriptions
            .iter()
            .chain(&self.evidence.subscriptions);
        usual
            .filter(move |subscription| !is_repeated(subscription))
            .chain(asked.into_iter().flatten())
    }

    /// Makes a reading, and subscribes to the evidence that it calls for. `time` is from the local clock.
    pub fn read_and_subscribe(&mut self, time: Time) -> Reading {
        let reading = self.reading(time);
        let (Ok(store), Ok(snapshot)) = (&mut self.store, &reading.snapshot) else {
            return reading;
        };
        if reading.suggests_namespace() {
            static HINT: Once = Once::new();
            HINT.call_once(|| console::warn("this account may not list the whole cluster; if it may read one namespace, add -n NAMESPACE"));
        }
        let groups = pipeline::groups(SOURCES, snapshot, reading.time);
        self.wants_whole_cluster |=
            !snapshot.selected_groups.is_empty() && selection::needs_whole_cluster(&groups);
        let evidence = Evidence::called_for(snapshot, &groups, reading.time);
        store.subscribe(&evidence.subscriptions);
        if !self.wants_whole_cluster {
            let asked = self
                .inquiry
                .iter()
                .flat_map(|inquiry| &inquiry.subscriptions);
            let wanted = Vec::from_iter(
                self.outline
                    .all()
                    .chain(&evidence.subscriptions)
                    .chain(asked),
            );
            store.retain(|subscription| wanted.contains(&subscription));
        }
        self.evidence = evidence;
        drop(groups);
        reading
    }

    pub fn reading(&self, time: Time) -> Reading {
        let mut collection = self.others.clone();
        let store = match &self.store {
            Ok(store) => store,
            Err(error) => {
                collection.mark_unknown(&NODE, error.clone());
                return Reading::new(collection, None, &self.catalog, time);
            }
        };
        for kind in &self.outline.withheld {
            collection.mark_unknown(
                kind,
                ClientError::caused_by(ReadFailure::Withheld, Gap::WITHHELD_REASON),
            );
        }
        collection.context = self.context();
        collection
            .cluster_uid
            .clone_from(&store.contact.cluster_uid);
        collection.listed_pods = self
            .inquiry
            .as_ref()
            .map(|inquiry| inquiry.listed_pods(store));
        collection.access = Some(self.args.access());
        collection.namespace.clone_from(&self.args.namespace);
        let is_served = |api: &&UnreadApi| {
            !api.is_shared && store.api_groups.iter().any(|group| group == api.group)
        };
        let unread_apis = self.catalog.unread_apis.iter().filter(is_served);
        collection
            .omissions
            .extend(unread_apis.map(UnreadApi::omission));
        if !collection.listed_pods.as_ref().is_some_and(|pods| pods.all) {
            collection.omissions.extend(self.evidence.omission.clone());
        }
        if let Some(namespace) = &self.args.namespace {
            collection.omissions.push(format!(
                "the groups, Pods and Events outside the namespace {namespace}, because of -n"
            ));
        }
        // If the local clock is wrong, the reading is dated by the server's.
        let offset = store.contact.clock_offset;
        let time = if offset.is_zero() {
            time
        } else {
            clock::now() + offset
        };
        let contents = Contents {
            store,
            subscriptions: self.subscriptions().collect(),
            selection: &self.outline.selection,
        };
        Reading::new(collection, Some(contents), &self.catalog, time)
    }
}

/// Waits for the store's next message. Every request has a time limit of its own.
fn receive_any(store: &mut Store) {
    store.start_next_batch();
    store.receive(Instant::now() + Duration::from_secs(1));
}
