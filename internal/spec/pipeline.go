package spec

// Header holds the fields of a pipeline file other than vars and stages.
var Header = []Field{
	Default("version", Int().Between(1, 1), 1, "The version of the pipeline format."),
	Optional("root", Text(), "The folder to which sources and job names are relative; by default that of the pipeline file."),
	Optional("inputs", List(Text()), "Raw files, folders or patterns; ** stands for any depth of folders."),
	Optional("exclude", List(Text()), "Patterns to leave out. One without a / matches a file or folder name at any depth."),
	Default("allow_empty", Bool(), false, "Whether an input may match nothing."),
	Optional("output", Text(), "The output folder."),
	Optional("per_job", File(), "A CSV sample sheet, whose rows match jobs and whose columns become variables and output columns."),
}

// Links are what every stage has besides its own fields.
var Links = []Field{
	Required("use", Text(), "The stage to run."),
	Optional("id", Text().Matching(`^[\p{L}_][\p{L}\p{N}_-]*$`, "letters, digits, _ and -, starting with a letter"),
		"The name by which from and --set refer to this stage; by default that of the stage, or write_<table>."),
	Optional("from", List(Text()).Min(1), "The id of the stage whose result this one takes; by default the stage above."),
}

// LinkKeys are the names of the fields that place a stage in its pipeline.
var LinkKeys = []string{"use", "id", "from"}
