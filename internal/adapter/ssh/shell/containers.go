package shell

// No option that picks another server or another config file is listed here:
// the first sends credentials away, and the second can name a program to run.

// dockerListing are the options of the commands that list or describe. -f and
// -n take a value in some and not in others, so the next word is still checked.
const dockerListing options = `-alqstv -fn --all --latest --last= --quiet --size --filter= --format= --no-trunc --digests --type=
	--follow --timestamps --tail= --since= --until= --details --no-stream --verbose --human`

func docker(args []word) string {
	name, args, reason := subcommand("-v --version", args)
	switch name {
	case "":
		return reason
	case "compose":
		return compose(args)
	case "ps", "images", "inspect", "logs", "stats", "top", "port", "diff", "history", "info", "version", "events":
		return dockerListing.check(args)
	case "container", "image", "volume", "network", "system", "service", "node", "stack", "context":
		if len(args) > 0 && args[0].in("ls list ps inspect logs stats top port diff history info df events services") {
			return dockerListing.check(args[1:])
		}
	}
	return unknownSubcommand(name)
}

func compose(args []word) string {
	name, args, reason := subcommand("-fp= --file= --project-name= --project-directory= --profile= --env-file= --version", args)
	switch name {
	case "":
		return reason
	case "ps", "ls", "logs", "top", "images", "port", "config", "version":
		return (dockerListing + " --services --volumes --status= --no-color --no-log-prefix").check(args)
	}
	return unknownSubcommand(name)
}

func kubectl(args []word) string {
	const global options = "-n= --namespace= --context= --request-timeout="
	// -f is left out of all but logs, since it fetches a URL.
	const listing = global + ` -Aw -lLo= --all-namespaces --selector= --field-selector= --output= --label-columns= --sort-by=
		--show-labels --show-kind --no-headers --ignore-not-found --watch --show-events --containers --for= --types= --recursive
		--api-group= --namespaced --verbs= --client --minify --list --revision= --timeout=`
	name, args, reason := subcommand(global, args)
	var verbs string
	switch name {
	case "":
		return reason
	case "get", "describe", "top", "events", "explain", "version", "api-resources", "api-versions":
		return listing.check(args)
	case "logs":
		return (global + ` -fp -cl= --follow --previous --container= --selector= --all-containers --tail= --since= --since-time=
			--timestamps --prefix --limit-bytes= --max-log-requests=`).check(args)
	case "cluster-info":
		return global.atMost(0, args)
	case "config":
		verbs = "view current-context get-contexts get-clusters"
	case "rollout":
		verbs = "status history"
	case "auth":
		verbs = "can-i whoami"
	}
	verb, args, reason := subcommand(global, args)
	if reason != "" || !listed(verbs, verb) {
		return unknownSubcommand(name + " " + verb)
	}
	return listing.check(args)
}

func helm(args []word) string {
	const global options = "-n= --namespace= --kube-context="
	name, args, reason := subcommand(global, args)
	if name == "" {
		return reason
	} else if !listed("list ls status history get version", name) {
		return unknownSubcommand(name)
	}
	return (global + " -aAq -o= --all --all-namespaces --short --output= --revision= --max= --filter= --failed --pending").check(args)
}
