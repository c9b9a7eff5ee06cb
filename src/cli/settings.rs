//! Flags and the configuration file become one checked `Settings`, before any server starts.

use std::path::PathBuf;
use std::sync::Arc;

use super::config;
use super::flags::Flags;
use super::server;
use super::values::{self, Color, FailOn, Format, IgnoreEntry};
use crate::exercise::{Plan, Safety};
use crate::interview::Agenda;
use crate::model::{self, ChatModel, Model};
use crate::policy::{Ignore, Policy};
use crate::record::Severity;
use crate::report::{self, Section, Stdout};
use crate::run::{BaselineUse, Input, Settings};
use crate::secrets::Secrets;
use crate::{Error, locate, rules};

/// What the user asked for, before it is checked.
#[derive(Clone, Default)]
pub(crate) struct Request {
    pub flags: Flags,
    /// The two files of `diff`.
    pub diff: Option<(PathBuf, PathBuf)>,
    pub model: Option<Arc<dyn ChatModel>>,
}

impl Request {
    pub(crate) fn settings(self, secrets: &Secrets) -> Result<Settings, Error> {
        let mut flags = self.flags;
        let config = config::load(&flags)?;
        if !flags.names_a_server() && !config.as_ref().is_some_and(|config| config.flags.names_a_server()) {
            server::take_trailing_server(&mut flags);
        }
        let mut ignore_lines = vec![None; flags.ignore.len()];
        let config_file = config.map(|config| {
            ignore_lines.extend(config.ignore_lines.into_iter().map(Some));
            flags.fill_from(config.flags);
            config.path
        });
        let policy = policy(&flags, &ignore_lines)?;
        let rules = rules::Options {
            targets: values::targets_of(&flags.target).map_err(Error::Usage)?,
            thresholds: flags.thresholds.clone().unwrap_or_default(),
            protocol: flags.protocol.clone().and_then(|protocol| protocol.0),
            server_name: None,
        };
        let output = output(&flags)?;
        let (input, agenda, baseline) = match self.diff {
            Some((old, new)) => {
                (Input::Diff(new), Agenda::none()?, Some(BaselineUse { path: old, update: false, compare_ref: None }))
            }
            None => {
                let input = server::input(&flags, secrets)?;
                let agenda = agenda(&flags, &input, self.model, secrets)?;
                (input, agenda, baseline(&flags)?)
            }
        };
        let mut settings = Settings {
            source: source(&flags, &input, config_file)?,
            plan_file: flags.plan.clone(),
            log_level: flags.log_level.map_or(tracing::Level::WARN, super::logging::level),
            input,
            agenda,
            rules,
            policy,
            baseline,
            output,
            secrets: secrets.clone(),
        };
        settings.protect_inputs()?;
        Ok(settings)
    }
}

fn policy(flags: &Flags, ignore_lines: &[Option<usize>]) -> Result<Policy, Error> {
    let ids = |rules: Vec<&'static rules::Rule>| rules.into_iter().map(|rule| rule.id).collect::<Vec<_>>();
    // A rule's own entry beats that of its group.
    let mut levels: Vec<_> = flags.rules.iter().map(|(name, level)| (ids(name.rules()), level.severity())).collect();
    levels.sort_by_key(|(ids, _)| std::cmp::Reverse(ids.len()));
    let ignores = flags.ignore.iter().enumerate().map(|(index, entry)| {
        let line = ignore_lines.get(index).copied().flatten();
        match entry.clone() {
            IgnoreEntry::Rule(name) => Ignore {
                rules: Some(ids(name.rules())),
                reason: if line.is_some() { "The configuration ignores the rule." } else { "--ignore" }.to_owned(),
                rule_name: Some(name.0),
                subject: None,
                server: None,
                line,
            },
            IgnoreEntry::Table(table) => Ignore {
                rules: table.rule.as_ref().map(|name| ids(name.rules())),
                rule_name: table.rule.map(|name| name.0),
                subject: table.tool,
                server: table.server,
                reason: table.reason,
                line,
            },
        }
    });
    let only = ids(values::rules_of(&flags.constraints).map_err(Error::Usage)?);
    Ok(Policy {
        only: Some(only).filter(|only| !only.is_empty()),
        levels: levels.into_iter().flat_map(|(ids, level)| ids.into_iter().map(move |id| (id, level))).collect(),
        ignores: ignores.collect(),
        fail_on: match flags.fail_on {
            Some(FailOn::Note) => Some(Severity::Note),
            _ if flags.fail_on_warnings => Some(Severity::Warning),
            given => given.unwrap_or(FailOn::Error).severity(),
        },
        max_warnings: flags.max_warnings,
        max_tokens: flags.max_tokens,
        max_token_growth: flags.max_token_growth,
    })
}

fn agenda(
    flags: &Flags,
    input: &Input,
    custom: Option<Arc<dyn ChatModel>>,
    secrets: &Secrets,
) -> Result<Agenda, Error> {
    let test = flags.test == Some(true) || flags.plan.is_some();
    let is_saved = matches!(input, Input::Saved(_));
    if test && is_saved {
        return Err(Error::usage("--test and --plan call tools, so they need a running server and not --from"));
    }
    if flags.judge_test && !test && !is_saved {
        return Err(Error::usage("--judge-test needs a test: add --test or --plan"));
    }
    if matches!(input, Input::Set { servers, .. } if servers.len() > 1)
        && (flags.plan.is_some() || flags.save_plan.is_some())
    {
        return Err(Error::usage("a plan is for one server; choose it with --only"));
    }
    let (judge_tools, judge_test) = (flags.judge || flags.judge_tools, flags.judge || flags.judge_test);
    let options = model::Options {
        name: flags.model.clone(),
        client: flags.client.clone(),
        kwargs: server::pairs(&flags.client_kwargs, values::assignment, "--client-kwargs")?,
        command: flags.client_command.clone(),
        custom,
    };
    let names_a_model = options.name.is_some() || options.command.is_some();
    let model_plans = names_a_model && flags.plan.is_none() && (test || flags.save_plan.is_some());
    Ok(Agenda {
        test,
        plan: flags.plan.as_deref().map(|path| Plan::load(path, secrets)).transpose()?,
        save_plan: flags.save_plan.clone(),
        safety: Safety::new(flags.accept_risk, &flags.allow_tool, &flags.skip_tool)?,
        seed: flags.seed.unwrap_or_default(),
        model: (model_plans || judge_tools || judge_test).then(|| Model::new(&options, secrets)).transpose()?,
        judge_tools,
        judge_test,
    })
}

fn baseline(flags: &Flags) -> Result<Option<BaselineUse>, Error> {
    if flags.update_baseline && flags.baseline.is_none() {
        return Err(Error::usage("--update-baseline needs the file to write: add --baseline FILE"));
    }
    let with_path = |path| BaselineUse { path, update: flags.update_baseline, compare_ref: flags.compare_ref.clone() };
    Ok(flags.baseline.clone().map(with_path))
}

fn source(flags: &Flags, input: &Input, config_file: Option<PathBuf>) -> Result<locate::Options, Error> {
    let sources = match flags.source.as_slice() {
        _ if flags.no_source => Vec::new(),
        [] => vec![PathBuf::from(".")],
        given => given.to_vec(),
    };
    if let Some(missing) = sources.iter().find(|path| !path.exists()) {
        return Err(Error::usage(format!("--source {} does not exist", missing.display())));
    }
    if let Some((tool, file)) = flags.locations.iter().find(|(_, file)| !flags.no_source && !file.is_file()) {
        return Err(Error::usage(format!(
            "`locations` puts the tool `{tool}` in {}, which is not a file",
            file.display()
        )));
    }
    Ok(locate::Options {
        sources,
        pins: flags.locations.clone(),
        from_file: input.saved_file().map(PathBuf::from),
        config_file,
        ..locate::Options::default()
    })
}

fn output(flags: &Flags) -> Result<report::Options, Error> {
    let in_actions = report::github::is_running();
    let sections = values::sections_of(&flags.reports).map_err(Error::Usage)?;
    Ok(report::Options {
        out_dir: flags.out_dir.clone().unwrap_or_default(),
        sections: if sections.is_empty() { Section::ALL.to_vec() } else { sections },
        collapse: !flags.no_collapse,
        sarif: flags.sarif.clone(),
        junit: flags.junit.clone(),
        summary: flags.summary.clone(),
        gitlab: flags.gitlab.clone(),
        step_summary: std::env::var_os("GITHUB_STEP_SUMMARY")
            .filter(|path| in_actions && !path.is_empty())
            .map(PathBuf::from),
        category: flags.category.clone().filter(|name| !name.trim().is_empty()),
        comment: flags.comment == Some(true),
        stdout: match flags.format {
            Some(Format::Json) => Stdout::Json,
            Some(Format::Github) => Stdout::Github,
            None if in_actions => Stdout::Github,
            Some(Format::Text) | None => Stdout::Text,
        },
        color: match flags.color {
            Some(Color::Always) => true,
            Some(Color::Never) => false,
            Some(Color::Auto) | None => {
                anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
            }
        },
        quiet: flags.quiet,
        kept: Vec::new(),
    })
}
